// Goroutines' stacks are on the heap, so the limit on the stack has to be handed on to them.
// The imports have names that no snippet is likely to declare.
package main

import (
	sentvibeDebug "runtime/debug"
	sentvibeSyscall "syscall"
)

var _ = func() int {
	var limit sentvibeSyscall.Rlimit
	if sentvibeSyscall.Getrlimit(sentvibeSyscall.RLIMIT_STACK, &limit) != nil {
		return 0
	}
	return sentvibeDebug.SetMaxStack(int(limit.Cur))
}()
