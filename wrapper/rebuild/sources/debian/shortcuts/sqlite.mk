# Read after SQLite's debian/rules, which use one core, and compile all of SQLite again for each of several tools.

confflags += --disable-static

fpcc-library: configure-stamp
	$(MAKE) $(patsubst parallel=%,-j%,$(filter parallel=%,$(DEB_BUILD_OPTIONS))) libsqlite3.la
	printf '%s\n' .libs/libsqlite3.so.* >>fpcc-made
