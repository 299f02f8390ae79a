// The accounts of workloads/open_loop/ledger.cpp: the same results, metrics and flags.

package main

import (
	"math"
	"time"
)

// A flow is the requests that arrived, or that finished, in the measured window.
type flow struct {
	byHalf  [2]int64
	service time.Duration
}

func (f *flow) add(p *plan, at, service time.Duration) {
	if at-p.start < (p.end-p.start)/2 {
		f.byHalf[0]++
	} else {
		f.byHalf[1]++
	}
	f.service += service
}

func account(p *plan, procs int, served serverLog, sent generatorLog) *record {
	var arrived, completed flow
	var latencies, lags []time.Duration
	var ops, unfinished int64
	var serviceError time.Duration
	for index, arrival := range p.arrivals {
		service, finished := p.service(index), served.Finished[index] >= 0
		end := served.ClosedAt - sent.Origin // One that was given up has waited at least this long.
		if finished {
			end = served.Finished[index] - sent.Origin
			ops++
			serviceError += served.Served[index] - service
			if p.start <= end && end < p.end {
				completed.add(p, end, served.Served[index])
			}
		}
		if arrival >= p.start {
			arrived.add(p, arrival, service)
			latencies, lags = append(latencies, end-arrival), append(lags, sent.Lags[index])
			if !finished {
				unfinished++
			}
		}
	}

	r := served.Record
	r.Result["requests"] = int64(len(latencies))
	r.Result["service_ns"] = int64(arrived.service)
	r.Result["window_ns"] = int64(p.end - p.start)
	r.Result["plan_checksum"] = checksum(p)
	r.check("repeated", served.Repeated, 0)
	r.check("service_error_ns", int64(serviceError), 0)

	r.Metrics["ops"] = float64(ops)
	r.Metrics["unfinished"] = float64(unfinished)
	r.Metrics["generator_cpu_ns"] = float64(sent.CPU)
	for name, f := range map[string]flow{"offered": arrived, "achieved": completed} {
		window := float64(p.end - p.start)
		r.Metrics[name+"_load"] = float64(f.service) / (window * float64(procs))
		r.Metrics[name+"_per_s"] = float64(f.byHalf[0]+f.byHalf[1]) * 1e9 / window
	}
	r.addDistribution("latency", latencies)
	r.addDistribution("generator_lag", lags)

	grew := func(half int) bool {
		came := float64(arrived.byHalf[half])
		return came-float64(completed.byHalf[half]) > 2*math.Sqrt(came*float64(p.burst))
	}
	lagged := func(at string) bool { return r.Metrics["generator_lag_"+at] > r.Metrics["latency_"+at]/10 }
	r.flagFewSamples(len(latencies))
	r.flagIf(unfinished > 0, "unfinished_requests")
	r.flagIf(len(latencies) == 0, "no_requests")
	r.flagIf(grew(0) && grew(1), "saturated")
	r.flagIf(lagged("p50_ns") || lagged("p99_ns"), "generator_lagged")
	return r
}

func checksum(p *plan) int64 {
	var sum uint64
	for index, arrival := range p.arrivals {
		draws := newRandom(sum+uint64(arrival), uint64(p.service(index)))
		sum = draws.next()
	}
	return int64(sum >> 11)
}
