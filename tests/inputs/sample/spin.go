// Go compresses its .debug_frame, and starts goroutines on stacks of its own.
package main

import "syscall"

var sum int

//go:noinline
func spin() {
	for i := 0; i < 1e7; i++ {
		sum += i
	}
}

func main() {
	var usage syscall.Rusage
	for usage.Utime.Nano() < 4e8 {
		spin()
		syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	}
}
