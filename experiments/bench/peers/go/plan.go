// The traffic that workloads/open_loop/synthetic_arrivals.cpp and service.cpp draw for the same settings and seed.

package main

import (
	"log"
	"math"
	"time"
)

const (
	arrivalStream      = 1 << 48
	firstServiceStream = arrivalStream + 2
)

type plan struct {
	// From the start of the traffic.
	arrivals []time.Duration
	// For each request, one for each of its tasks.
	services      []time.Duration
	fanout, burst int
	// The measured window.
	start, end time.Duration
}

func (p *plan) tasks(index int) []time.Duration {
	return p.services[index*p.fanout:][:p.fanout]
}

func (p *plan) service(index int) (sum time.Duration) {
	for _, task := range p.tasks(index) {
		sum += task
	}
	return sum
}

func newPlan(r request) *plan {
	p := &plan{fanout: int(r.integer("fanout")), burst: int(r.integer("burst"))}
	p.drawArrivals(r)
	mean, shape := float64(r.duration("mean")), serviceShape(r)
	p.services = make([]time.Duration, 0, len(p.arrivals)*p.fanout)
	for index := range p.arrivals {
		draws := newRandom(r.Seed, firstServiceStream+uint64(index))
		for task := 0; task < p.fanout; task++ {
			p.services = append(p.services, rounded(math.Min(shape(&draws)*mean, float64(time.Hour))))
		}
	}
	return p
}

func (p *plan) drawArrivals(r request) {
	gap := float64(r.duration("mean")*time.Duration(p.fanout)) / (r.real("load") * float64(r.Procs))
	if rate := r.real("rate"); rate > 0 {
		gap = 1e9 / rate
	}
	draws, poisson := newRandom(r.Seed, arrivalStream), r.text("spacing") == "poisson"
	clock := 0.0
	advance := func() {
		length := 1.0
		if poisson {
			length = draws.exponential()
		}
		clock += float64(gap * float64(p.burst) * length)
	}
	if poisson {
		advance()
	}

	duration, unmeasured := r.duration("duration"), r.integer("count")
	p.start = r.duration("warmup")
	p.end = p.start + duration
	for duration > 0 && rounded(clock) < p.end || duration == 0 && unmeasured > 0 {
		p.arrivals = append(p.arrivals, rounded(clock))
		if rounded(clock) >= p.start {
			unmeasured--
		}
		if len(p.arrivals)%p.burst == 0 {
			advance()
		}
	}
	if duration == 0 {
		next := clock + float64(gap*float64(len(p.arrivals)%p.burst))
		p.end = rounded(math.Max(next, float64(p.start+1)))
	}
}

// serviceShape gives draws with a mean of 1.
func serviceShape(r request) func(*random) float64 {
	share, ratio := r.real("long_share"), r.real("long_ratio")
	sigma, alpha := r.real("sigma"), r.real("alpha")
	shape, ok := map[string]func(*random) float64{
		"exponential": (*random).exponential,
		"fixed":       func(*random) float64 { return 1 },
		"bimodal": func(draws *random) float64 {
			length := 1.0
			if draws.uniform() < share {
				length = ratio
			}
			return length / (1 + float64(share*(ratio-1)))
		},
		"lognormal": func(draws *random) float64 {
			return portableExp(float64(sigma*draws.normal()) - float64(sigma*sigma/2))
		},
		"pareto": func(draws *random) float64 {
			return (alpha - 1) / alpha * portableExp(draws.exponential()/alpha)
		},
	}[r.text("service")]
	if !ok {
		log.Fatalf("there is no service %q", r.text("service"))
	}
	return shape
}

func rounded(nanoseconds float64) time.Duration { return time.Duration(math.Round(nanoseconds)) }
