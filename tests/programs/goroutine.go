// SPDX-License-Identifier: MIT

// One goroutine opens the gate on one thread and closes it on another, with 1000 marks between.
package main

import (
	"runtime"
	"syscall"
)

func call(option uintptr) {
	syscall.RawSyscall(syscall.SYS_PRCTL, option, 0, 0)
}

func marks(count int) {
	for i := 0; i < count; i++ {
		syscall.Getppid()
	}
}

// Parks other goroutines on threads until one has taken the caller's. The caller is tied to its
// thread before and after, so that it cannot drift back.
func changeThread() {
	for old := syscall.Gettid(); syscall.Gettid() == old; runtime.LockOSThread() {
		runtime.UnlockOSThread()
		locked := make(chan bool)
		go func() {
			runtime.LockOSThread()
			locked <- true
			select {}
		}()
		<-locked
	}
}

func main() {
	runtime.LockOSThread()
	changeThread()
	marks(500)
	call(syscall.PR_TASK_PERF_EVENTS_ENABLE)
	marks(400)
	changeThread()
	marks(600)
	call(syscall.PR_TASK_PERF_EVENTS_DISABLE)
	marks(700)
}
