"""What the tests of `fpcc run` share: its report, and small projects to build."""

import json
import tempfile
from pathlib import Path

from harness import run, write

CALLER_C = """
int (*volatile hook)(int);
int caller(int x) { return hook(x) + 1; }
"""
CALLER_CXX = """
extern "C" int (*volatile hook)(int);
extern "C" int cxx_caller(int x) { return hook(x) + 2; }
"""
CALLER_FORTRAN = """
subroutine fortran_caller(x)
  integer :: x
  call elsewhere(x)
  x = x + 1
end subroutine
"""

# Without std, so that the whole program passes the check even where Rust's own libraries lack frame pointers.
CALLER_RUST = """
#![no_std]
#![no_main]
#[link(name = "c")]
extern "C" {
    fn getpid() -> i32;
}
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
#[no_mangle]
pub extern "C" fn main() -> i32 {
    (unsafe { getpid() } < 0) as i32 + if cfg!(users_flag) { 7 } else { 0 }
}
"""
CARGO_TOML = """
[package]
name = "small"
version = "1.0.0"
edition = "2021"

[profile.release]
panic = "abort"
"""


def summary(*command, options=(), **keywords):
    """The JSON report of `fpcc run COMMAND`."""
    with tempfile.NamedTemporaryFile() as report:
        run("fpcc", "run", "--json", "-o", report.name, *options, "--", *command, **keywords)
        return json.loads(Path(report.name).read_text())


def make_project():
    write("a.c", CALLER_C)
    write("Makefile", "liba.so: a.c\n\t$(CC) -O2 $(CFLAGS) -fPIC -c a.c\n\t$(CC) -shared a.o -o $@\n")


def cargo_project():
    write("Cargo.toml", CARGO_TOML)
    write("src/main.rs", CALLER_RUST)


def script(path, body):
    write(path, f"#!/bin/sh\n{body}\n").chmod(0o755)
    return Path(path).absolute()
