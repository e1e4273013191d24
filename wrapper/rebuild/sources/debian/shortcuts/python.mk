# Read after Python's debian/rules. Of its five builds, this runs the one or two whose files are in use.

# Fat objects would compile everything a second time, for a static library that is not kept.
LTO_CFLAGS += -g0 $(if $(with_lto),-fno-fat-lto-objects -flto=$(or $(lastword $(NJOBS)),1))
OPT_CFLAGS += -g0 -fno-fat-lto-objects
OPT_PIE_CFLAGS += -g0 -fno-fat-lto-objects

# CPython's own training for PGO: Debian's is the whole test suite, one test at a time, with the network. Some releases
# start it twice. A test that fails has trained all the same, which is status 2. The scan of the sources is part of
# freezing modules, and the only use of regular expressions on ordinary text.
define fpcc_training
import glob, os, subprocess, sys
if not os.path.exists("trained"):
    for script in glob.glob("../Tools/*/generate_global_objects.py"):
        scan = "import generate_global_objects as it; it.get_identifiers_and_strings()"
        subprocess.call([sys.executable, "-c", scan], cwd=os.path.dirname(script))
    if subprocess.call([sys.executable, "-m", "test", "--pgo", "--timeout=1200", *sys.argv[1:]]) not in (0, 2):
        sys.exit(1)
    open("trained", "w").close()
endef

# Without that resource, which Debian gives too, decimal is trained on a random tenth of its cases.
PROFILE_TASK = $(CURDIR)/debian/train.py $(NJOBS) -udecimal

# So short a training leaves common code outside the 99% that GCC optimises for speed.
LTO_CFLAGS += --param=hot-bb-count-ws-permille=999

# With LTO, each program that holds the interpreter costs as much as the interpreter. One is for tests. Two only freeze
# modules, which the installed Python can do, as it does in a cross build.
fpcc-trim:
	$(file >debian/train.py,$(fpcc_training))
	sed -i '/gdbhooks/s, Programs/_testembed,,' Makefile.pre.in
	! /usr/bin/$(PVER) -c 'import argparse, typing' || sed -i -E -e 's,@PYTHON_FOR_FREEZE@,/usr/bin/$(PVER),' \
	    -e 's,@FREEZE_MODULE(_BOOTSTRAP)?@,$$(PYTHON_FOR_FREEZE) $$(srcdir)/Programs/_freeze_module.py,' \
	    -e 's,@FREEZE_MODULE(_BOOTSTRAP)?_DEPS@,,' Makefile.pre.in

stamps/stamp-patch: | fpcc-trim

fpcc-interpreter: stamps/stamp-build-static
	$(if $(with_pgo),test -e build-static/trained)
	ln -f build-static/python build-static/$(PVER)
	printf '%s\n' build-static/$(PVER) build-static/build/lib.*/*.so >>fpcc-made

fpcc-libpython: fpcc-interpreter stamps/stamp-build-shared
	printf '%s\n' build-shared/lib$(PVER).so.* >>fpcc-made
