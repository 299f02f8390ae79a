// workloads/syscalls.cpp in Go.

package main

import (
	"math"
	"sync"
	"sync/atomic"
	"time"
)

func syscalls(r request) any {
	tasks, rounds := r.integer("tasks"), r.integer("rounds")
	blockers := int64(math.Round(r.real("blockers") * float64(tasks)))
	block, grain := r.duration("block"), r.duration("grain")

	// From the end of each call until its G runs again.
	resumes := unfilled(blockers * rounds)
	var calls, computations atomic.Int64
	call := func() {
		for round := int64(0); round < rounds; round++ {
			returned := blockingSleep(block)
			resume := now() - returned
			resumes[calls.Add(1)-1] = resume
		}
	}
	compute := func() {
		var round int64
		for ; round < rounds; round++ {
			work(grain)
		}
		computations.Add(round)
	}

	record := measure(func() {
		var running sync.WaitGroup
		running.Add(int(tasks))
		for task := int64(0); task < tasks; task++ {
			blocks := task*blockers%tasks < blockers // Evenly spread.
			go func() {
				if blocks {
					call()
				} else {
					compute()
				}
				running.Done()
			}()
		}
		running.Wait()
	})
	record.Metrics["ops"] = float64(tasks * rounds)
	record.check("calls", calls.Load(), blockers*rounds)
	record.check("computations", computations.Load(), (tasks-blockers)*rounds)
	record.addDistribution("resume", resumes)
	return record
}

// unfilled gives room for samples, all negative. Its pages are touched now, and not in the run.
func unfilled(count int64) []time.Duration {
	samples := make([]time.Duration, count)
	for index := range samples {
		samples[index] = -1
	}
	return samples
}
