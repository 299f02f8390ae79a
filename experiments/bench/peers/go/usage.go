// What Linux knows of this process: its CPU time, its memory and its threads.

package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

type usage struct {
	cpu, sysmonCPU                       time.Duration
	voluntary, involuntary, sysmonSleeps int64
}

func usageNow(sysmon int) usage {
	sleeps := status(fmt.Sprint("/proc/self/task/", sysmon), "voluntary_ctxt_switches")
	var all syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &all))
	return usage{processCPU(), threadCPU(sysmon), all.Nvcsw, all.Nivcsw, sleeps}
}

func processCPU() time.Duration { return readClock(2) }

// threadCPU makes the clock's number as pthread_getcpuclockid does.
func threadCPU(thread int) time.Duration { return readClock(^thread<<3 | 6) }

func readClock(clock int) time.Duration {
	var read syscall.Timespec
	_, _, failure := syscall.RawSyscall(
		syscall.SYS_CLOCK_GETTIME, uintptr(clock), uintptr(unsafe.Pointer(&read)), 0)
	checkErrno(failure)
	return time.Duration(read.Nano())
}

// peakMemory includes page tables.
func peakMemory() int64 {
	return (status("/proc/self", "VmHWM") + status("/proc/self", "VmPTE")) << 10
}

// sysmon is the first thread that Go starts, and Linux lists threads in the order of their birth.
func sysmon() int {
	folder, err := os.Open("/proc/self/task")
	check(err)
	defer folder.Close()
	names, err := folder.Readdirnames(2)
	check(err)
	thread, err := strconv.Atoi(names[1])
	check(err)
	return thread
}

// workerThreads is the most that there have been, since none ends. It leaves out the two that
// never run a G: sysmon, and with cgo the one that starts threads for Gs that are locked to theirs.
func workerThreads() int64 {
	threads := status("/proc/self", "Threads") - 1
	build, _ := debug.ReadBuildInfo()
	for _, setting := range build.Settings {
		if setting == (debug.BuildSetting{Key: "CGO_ENABLED", Value: "1"}) {
			threads--
		}
	}
	return threads
}

func status(folder, name string) (value int64) {
	text, err := os.ReadFile(folder + "/status")
	check(err)
	_, rest, _ := strings.Cut(string(text), "\n"+name+":")
	_, err = fmt.Sscan(rest, &value)
	check(err)
	return value
}

func checkErrno(failure syscall.Errno) {
	if failure != 0 {
		check(failure)
	}
}
