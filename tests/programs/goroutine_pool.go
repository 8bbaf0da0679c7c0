// SPDX-License-Identifier: MIT

// Three regions, in each of which six goroutines make 50 marks apiece on whichever threads they get.
package main

import (
	"syscall"
	"time"
)

func spread(marks int) {
	done := make(chan struct{})
	for worker := 0; worker < 6; worker++ {
		go func() {
			time.Sleep(time.Millisecond)
			for i := 0; i < marks; i++ {
				syscall.Getppid()
			}
			done <- struct{}{}
		}()
	}
	for worker := 0; worker < 6; worker++ {
		<-done
	}
}

func main() {
	for round := 0; round < 3; round++ {
		spread(200)
		syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_TASK_PERF_EVENTS_ENABLE, 0, 0)
		spread(50)
		syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_TASK_PERF_EVENTS_DISABLE, 0, 0)
	}
	spread(200)
}
