/*
 * The kernel maps 64 KB of a program around each page that it first touches, and unmaps them at its end. So the code
 * that an ordinary compile does not run goes behind the rest. A name that matches nothing costs only time.
 */
SECTIONS {
  .text.rare : {
    /* String functions for old processors, and for letter case */
    *libc.a:*-sse2*.o(.text*) *libc.a:*-ssse3*.o(.text*) *libc.a:*cmp*-sse4*.o(.text*) *libc.a:*-rtm.o(.text*)
    *libc.a:*-no-vzeroupper.o(.text*) *libc.a:str*case*-*.o(.text*) *libc.a:strcat-*.o(.text*)
    /* Wide characters, locales and translations */
    *libc.a:w*-*.o(.text*) *libc.a:w*ops.o(.text*) *libc.a:*wprintf*.o(.text*) *libc.a:*mb*.o(.text*)
    *libc.a:wcfuncs.o(.text*) *libc.a:gconv*.o(.text*) *libc.a:*locale*.o(.text*) *libc.a:l10n*.o(.text*)
    *libc.a:*gettext*.o(.text*) *libc.a:loadmsgcat.o(.text*) *libc.a:plural*.o(.text*)
    /* Streams, numbers and sorting */
    *libc.a:fileops.o(.text*) *libc.a:io[fgvw]*.o(.text*) *libc.a:printf[-_]*.o(.text*) *libc.a:mul*.o(.text*)
    *libc.a:strto*_l.o(.text*) *libc.a:?sort.o(.text*) *libgcc.a:*tf2.o(.text*)
    /* Loading libraries, threads and unwinding */
    *libc.a:dl-[cpv]*.o(.text*) *libc.a:dl-open.o(.text*) *libc.a:dl-deps.o(.text*) *libc.a:dl-tramp*.o(.text*)
    *libc.a:dl-e[rx]*.o(.text*) *libc.a:dl-s[oy]*.o(.text*) *libc.a:dl[a-z]*.o(.text*)
    *libc.a:pthread_rwlock*.o(.text*) *libgcc_eh.a:unwind-dw2.o(.text*)
    /* The shim's own, for Rust, for a compile that is made again and for a subcommand */
    *rust_*.c.o(.text*) *rustc_*.c.o(.text*) *cargo_config.c.o(.text*) *toml.c.o(.text*) *split.c.o(.text*)
    *diagnostics.c.o(.text*) *clobber.c.o(.text*) *asm_text.c.o(.text*) *libraries.c.o(.text*)
    *ld_cache.c.o(.text*)
  }
} INSERT AFTER .fini;

SECTIONS {
  .rodata.rare : { *libc.a:C-[!c]*.o(.rodata*) *libc.a:fpioconst.o(.rodata*) *libc.a:err*.o(.rodata*) }
} INSERT AFTER .eh_frame;
