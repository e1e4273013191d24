// Go compresses its .debug_frame, and starts goroutines on stacks of its own.
package main

var sum int

//go:noinline
func spin() {
	for i := 0; i < 1e9; i++ {
		sum += i
	}
}

func main() {
	spin()
}
