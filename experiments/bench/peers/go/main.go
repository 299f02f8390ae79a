// gmplab's workloads in Go: one request on standard input, one record on standard output.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"
	"time"
)

type request struct {
	Workload string
	Procs    int
	Seed     uint64
	Settings map[string]any
}

func (r request) real(name string) float64 {
	value, ok := r.Settings["workload."+name].(float64)
	if !ok {
		log.Fatalf("workload.%s must be a number", name)
	}
	return value
}

func (r request) integer(name string) int64 { return int64(r.real(name)) }

func (r request) text(name string) string {
	value, ok := r.Settings["workload."+name].(string)
	if !ok {
		log.Fatalf("workload.%s must be a string", name)
	}
	return value
}

func (r request) duration(name string) time.Duration {
	value, err := time.ParseDuration(strings.Replace(r.text(name), "min", "m", 1))
	if err != nil {
		log.Fatalf("workload.%s must be a duration", name)
	}
	return value
}

// require refuses a setting of gmplab's workload that this program would otherwise ignore.
func (r request) require(name, only string) {
	if value, ok := r.Settings["workload."+name]; ok && fmt.Sprint(value) != only {
		log.Fatalf("workload.%s must be %s for a peer", name, only)
	}
}

// Each workload gives what is to be printed.
var workloads = map[string]func(request) any{
	"spawn": timed(spawn), "yield": timed(yield), "pingpong": timed(pingpong),
	"skynet": timed(skynet), "fib": timed(fib), "mutex": timed(mutex),
	"http": serveHTTP, "syscalls": syscalls,
	"requests": requests, serverRole: serveRequests, generatorRole: generateRequests,
}

func main() {
	log.SetFlags(0)
	var asked request
	check(json.NewDecoder(os.Stdin).Decode(&asked))
	run, ok := workloads[asked.Workload]
	if !ok {
		log.Fatalf("there is no case %q", asked.Workload)
	}
	if asked.Workload != generatorRole {
		runtime.GOMAXPROCS(asked.Procs)
	}
	emit(run(asked))
}

func emit(value any) { check(json.NewEncoder(os.Stdout).Encode(value)) }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
