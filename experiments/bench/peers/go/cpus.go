// Which CPUs the server and the generator get.

package main

import (
	"fmt"
	"os"
	"syscall"
	"unsafe"
)

// splitCPUs keeps the last CPU for the generator if that leaves one for each P, and its whole core
// if that does too, as gmplab's native machine does. Otherwise both get all.
func splitCPUs(procs int) (server, generator []int) {
	all := allowedCPUs()
	if len(all) <= procs {
		return all, all
	}
	others, last := all[:len(all)-1], all[len(all)-1]
	for _, cpu := range others {
		if coreOf(cpu) != coreOf(last) {
			server = append(server, cpu)
		}
	}
	if len(server) < procs {
		server = others
	}
	return server, []int{last}
}

func coreOf(cpu int) string {
	siblings, err := os.ReadFile(
		fmt.Sprintf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu))
	check(err)
	return string(siblings)
}

type cpuMask [128]uint64

func (mask *cpuMask) call(number uintptr) {
	_, _, failure := syscall.RawSyscall(number, 0, unsafe.Sizeof(*mask), uintptr(unsafe.Pointer(mask)))
	checkErrno(failure)
}

func allowedCPUs() (cpus []int) {
	var mask cpuMask
	mask.call(syscall.SYS_SCHED_GETAFFINITY)
	for cpu := 0; cpu < 64*len(mask); cpu++ {
		if mask[cpu/64]>>(cpu%64)&1 == 1 {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

func confineThread(cpus []int) {
	var mask cpuMask
	for _, cpu := range cpus {
		mask[cpu/64] |= 1 << (cpu % 64)
	}
	mask.call(syscall.SYS_SCHED_SETAFFINITY)
}
