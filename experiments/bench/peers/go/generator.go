// The generator of `requests`. Its calls are raw, so that its own scheduler has nothing to do.

package main

import (
	"syscall"
	"time"
	"unsafe"
)

// The generator prints one of these once it has its plan.
type ready struct{}

type generatorLog struct {
	// Where the plan's time starts.
	Origin time.Duration
	CPU    time.Duration
	// From each request's planned arrival until the generator began to send it.
	Lags []time.Duration
}

func generateRequests(r request) any {
	arrivals, ownCPU := newPlan(r).arrivals, r.Settings["own_cpu"] == true
	sent := generatorLog{Lags: unfilled(int64(len(arrivals)))}
	check(syscall.SetNonblock(wire, false))
	emit(ready{})

	oneByte(syscall.SYS_READ) // The server is ready too.
	cpuBefore := processCPU()
	sent.Origin = now()
	for index, arrival := range arrivals {
		waitUntil(sent.Origin+arrival, ownCPU)
		sent.Lags[index] = now() - sent.Origin - arrival
		oneByte(syscall.SYS_WRITE)
	}
	check(syscall.Shutdown(wire, syscall.SHUT_WR))
	sent.CPU = processCPU() - cpuBefore
	oneByte(syscall.SYS_READ) // Printing would disturb the server until it has hung up.
	return sent
}

func oneByte(call uintptr) {
	var token byte
	failure := syscall.EINTR
	for failure == syscall.EINTR {
		_, _, failure = syscall.RawSyscall(call, wire, uintptr(unsafe.Pointer(&token)), 1)
	}
	checkErrno(failure)
}
