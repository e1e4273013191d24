# Read after glibc's debian/rules. It makes the shared objects, and neither static libraries, programs nor locales.

# Assembly keeps its debug information, by which a report tells it from C.
fpcc-libraries: $(stamp)configure_libc
	printf '%s\n' 'CFLAGS += -g0' 'build-programs = no' >>$(DEB_BUILDDIRLIBC)/configparms
	$(MAKE) -C $(DEB_BUILDDIRLIBC) $(NJOBS) object-suffixes=.os
	ln -sf libc.so $(DEB_BUILDDIRLIBC)/libc.so.6
	printf '%s\n' $(DEB_BUILDDIRLIBC)/*.so* $(DEB_BUILDDIRLIBC)/*/*.so* >>fpcc-made
