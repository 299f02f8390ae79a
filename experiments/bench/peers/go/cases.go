// The six cases of the benchmark.

package main

import (
	"runtime"
	"sync"
	"sync/atomic"
)

type answer struct {
	ops             int64
	name            string
	value, expected int64
}

// A program is a case that is ready to start. Only run is timed.
type program struct {
	run    func()
	answer func() answer
}

func timed(prepare func(request) program) func(request) any {
	return func(r request) any {
		p := prepare(r)
		record := measure(p.run)
		got := p.answer()
		record.Metrics["ops"] = float64(got.ops)
		record.check(got.name, got.value, got.expected)
		return record
	}
}

// together runs task in that many goroutines, and waits for them.
func together(count int64, task func()) {
	var running sync.WaitGroup
	running.Add(int(count))
	for i := int64(0); i < count; i++ {
		go func() {
			task()
			running.Done()
		}()
	}
	running.Wait()
}

func spawn(r request) program {
	tasks := r.integer("tasks")
	runs := make([]uint8, tasks)
	run := func() {
		var running sync.WaitGroup
		running.Add(len(runs))
		for task := range runs {
			own := &runs[task]
			go func() {
				*own++
				running.Done()
			}()
		}
		running.Wait()
	}
	return program{run, func() answer {
		var sum int64
		for task, count := range runs {
			sum += int64(task+1) * int64(count)
		}
		return answer{tasks, "sum", sum, tasks * (tasks + 1) / 2}
	}}
}

func yield(r request) program {
	tasks, rounds := r.integer("tasks"), r.integer("rounds")
	var yields atomic.Int64
	task := func() {
		var round int64
		for ; round < rounds; round++ {
			runtime.Gosched()
		}
		yields.Add(round)
	}
	return program{
		func() { together(tasks, task) },
		func() answer { return answer{tasks * rounds, "yields", yields.Load(), tasks * rounds} },
	}
}

func pingpong(r request) program {
	r.require("pairs", "1")
	rounds := r.integer("rounds")
	var count int64
	serve := func() {
		ping, pong := make(chan int64), make(chan int64)
		go func() {
			for received := range ping {
				pong <- received + 1
			}
		}()
		for round := int64(0); round < rounds; round++ {
			ping <- count
			count = <-pong
		}
		close(ping)
	}
	return program{
		func() { together(1, serve) },
		func() answer { return answer{rounds, "round_trips", count, rounds} },
	}
}

const fanout = 10

func skynet(r request) program {
	r.require("fanout", "10")
	leaves := r.integer("leaves")
	var sum int64
	return program{
		func() { sum = sumOf(0, leaves) },
		func() answer { return answer{nodes(leaves), "sum", sum, leaves * (leaves - 1) / 2} },
	}
}

func sumOf(first, count int64) (sum int64) {
	if count == 1 {
		return first
	}
	children := childrenOf(count)
	sums := make(chan int64, children)
	for child := int64(0); child < children; child++ {
		from, to := count*child/children, count*(child+1)/children
		go func() { sums <- sumOf(first+from, to-from) }()
	}
	for child := int64(0); child < children; child++ {
		sum += <-sums
	}
	return sum
}

func childrenOf(leaves int64) int64 {
	if leaves < fanout {
		return leaves
	}
	return fanout
}

func nodes(leaves int64) int64 {
	if leaves == 1 {
		return 1
	}
	children := childrenOf(leaves)
	larger := leaves % children
	total := 1 + (children-larger)*nodes(leaves/children)
	if larger > 0 {
		total += larger * nodes(leaves/children+1)
	}
	return total
}

func fib(r request) program {
	n := r.integer("n")
	var value int64
	return program{
		func() { value = forkingFib(n) },
		func() answer { return answer{plainFib(n + 1), "value", value, plainFib(n)} },
	}
}

func forkingFib(n int64) int64 {
	if n < 2 {
		return n
	}
	var child struct {
		sync.WaitGroup
		value int64
	}
	child.Add(1)
	go func() {
		child.value = forkingFib(n - 1)
		child.Done()
	}()
	own := forkingFib(n - 2)
	child.Wait()
	return child.value + own
}

func plainFib(n int64) (value int64) {
	for next := int64(1); n > 0; n-- {
		value, next = next, next+value
	}
	return value
}

func mutex(r request) program {
	r.require("hold", "0ns")
	r.require("between", "0ns")
	tasks, rounds := r.integer("tasks"), r.integer("rounds")
	var shared struct {
		sync.Mutex
		count int64
	}
	task := func() {
		for round := int64(0); round < rounds; round++ {
			shared.Lock()
			shared.count++
			shared.Unlock()
		}
	}
	return program{
		func() { together(tasks, task) },
		func() answer { return answer{tasks * rounds, "count", shared.count, tasks * rounds} },
	}
}
