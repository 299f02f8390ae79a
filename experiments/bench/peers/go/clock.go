// Reading the clock, computing and sleeping, each as gmplab's native platform does it.

package main

import (
	"syscall"
	"time"
	"unsafe"
)

// These three are among the names that Go keeps stable for other packages to link to.

//go:linkname nanotime runtime.nanotime
func nanotime() int64

//go:linkname entersyscall runtime.entersyscall
func entersyscall()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()

const clockMonotonic, absoluteTime = 1, 1

// now is on CLOCK_MONOTONIC, which all processes share. Package time hides that clock's origin.
//
//go:nosplit
func now() time.Duration { return time.Duration(nanotime()) }

// work computes for so long. It adds up the steps between readings of the clock, and leaves out any
// that is so long that the G must have been off its CPU.
func work(length time.Duration) {
	const shortestAbsence = 1000
	if length <= 0 {
		return
	}
	// The steps miss the start of the first reading and the end of the last, which overshoots.
	left := length - 2*clockStep
	for last := now(); left > 0; {
		next := now()
		if step := next - last; step < shortestAbsence+4*clockStep {
			left -= step
		} else {
			left -= clockStep
		}
		last = next
	}
}

// clockStep is the time between two readings, from the fastest of a few batches.
var clockStep = func() time.Duration {
	const batch = 64
	fastest := time.Hour
	for round := 0; round < 16; round++ {
		began := now()
		for reading := 1; reading < batch; reading++ {
			now()
		}
		if taken := now() - began; taken < fastest {
			fastest = taken
		}
	}
	return fastest / batch
}()

// blockingSleep is a blocking system call, between the two steps that syscall.Syscall takes. It
// takes them itself, to read the clock before the G has a P again.
//
//go:nosplit
func blockingSleep(length time.Duration) (returned time.Duration) {
	entersyscall()
	sleepUntil(now() + length)
	returned = now()
	exitsyscall()
	return returned
}

// sleepUntil has no timer slack, and does not tell the scheduler. Within a system call a stack
// cannot grow, so neither this nor what it calls may check for that.
//
//go:nosplit
func sleepUntil(deadline time.Duration) {
	if now() >= deadline {
		return
	}
	slack, _, _ := syscall.RawSyscall6(syscall.SYS_PRCTL, syscall.PR_GET_TIMERSLACK, 0, 0, 0, 0, 0)
	syscall.RawSyscall6(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, 1, 0, 0, 0, 0)
	until := syscall.Timespec{Sec: int64(deadline / time.Second), Nsec: int64(deadline % time.Second)}
	for failure := syscall.EINTR; failure == syscall.EINTR; {
		_, _, failure = syscall.RawSyscall6(syscall.SYS_CLOCK_NANOSLEEP,
			clockMonotonic, absoluteTime, uintptr(unsafe.Pointer(&until)), 0, 0, 0)
	}
	syscall.RawSyscall6(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, slack, 0, 0, 0, 0)
}

// waitUntil spins for the last stretch if the thread has a CPU to itself.
func waitUntil(deadline time.Duration, ownCPU bool) {
	if ownCPU {
		sleepUntil(deadline - 2*time.Millisecond)
	} else {
		sleepUntil(deadline)
	}
	for now() < deadline {
	}
}
