// A record, with the keys and the histograms that gmplab's runners give theirs.

package main

import (
	"fmt"
	"math"
	"math/bits"
	"runtime"
	"sort"
	"time"
)

type record struct {
	Status      string                `json:"status"`
	Error       string                `json:"error,omitempty"`
	Result      map[string]int64      `json:"result"`
	Metrics     map[string]float64    `json:"metrics"`
	Counters    map[string]int64      `json:"counters"`
	Histograms  map[string][][3]int64 `json:"histograms"`
	Flags       []string              `json:"flags"`
	Environment map[string]string     `json:"environment"`
}

// measure times run, and starts its record.
func measure(run func()) *record {
	watcher := sysmon()
	before, began := usageNow(watcher), now()
	run()
	wall, after := now()-began, usageNow(watcher)
	memory, threads := peakMemory(), workerThreads()

	var collector runtime.MemStats
	runtime.ReadMemStats(&collector)
	return &record{
		Status: "ok",
		Result: map[string]int64{},
		Metrics: map[string]float64{
			"wall_ns":        float64(wall),
			"cpu_ns":         float64(after.cpu - before.cpu),
			"sysmon_cpu_ns":  float64(after.sysmonCPU - before.sysmonCPU),
			"peak_rss_bytes": float64(memory),
		},
		Counters: map[string]int64{
			"threads_peak":                 threads,
			"gc_cycles":                    int64(collector.NumGC),
			"sysmon_sleeps":                after.sysmonSleeps - before.sysmonSleeps,
			"context_switches_voluntary":   after.voluntary - before.voluntary,
			"context_switches_involuntary": after.involuntary - before.involuntary,
		},
		Histograms:  map[string][][3]int64{},
		Flags:       []string{},
		Environment: map[string]string{"compiler": runtime.Version()},
	}
}

func (r *record) check(name string, value, expected int64) {
	r.Result[name] = value
	if value != expected {
		r.Status = "wrong_answer"
		r.Error = fmt.Sprintf("%s is %d, and should be %d", name, value, expected)
	}
}

func (r *record) flagIf(raised bool, flag string) {
	if raised {
		r.Flags = append(r.Flags, flag)
	}
}

// One sample in this many lies beyond each percentile.
var percentiles = []struct {
	name  string
	oneIn int
}{{"p50", 2}, {"p99", 100}, {"p999", 1000}}

// addDistribution sorts the samples. Its percentiles are exact.
func (r *record) addDistribution(name string, samples []time.Duration) {
	if len(samples) == 0 {
		return
	}
	sort.Slice(samples, func(a, b int) bool { return samples[a] < samples[b] })
	var buckets [][3]int64
	var sum float64
	for _, sample := range samples {
		if low, high := bucketOf(sample); len(buckets) == 0 || buckets[len(buckets)-1][0] != low {
			buckets = append(buckets, [3]int64{low, high, 0})
		}
		buckets[len(buckets)-1][2]++
		sum += float64(sample)
	}
	r.Histograms[name] = buckets
	r.Metrics[name+"_mean_ns"] = math.Round(sum / float64(len(samples)))
	r.Metrics[name+"_max_ns"] = float64(samples[len(samples)-1])
	for _, each := range percentiles {
		beyond := len(samples) / each.oneIn
		r.Metrics[name+"_"+each.name+"_ns"] = float64(samples[len(samples)-1-beyond])
	}
}

func (r *record) flagFewSamples(count int) {
	for _, each := range percentiles {
		r.flagIf(count < 10*each.oneIn, "few_samples_"+each.name)
	}
}

// bucketOf cuts each doubling into 128.
func bucketOf(sample time.Duration) (low, high int64) {
	shift := bits.Len64(uint64(sample) >> 8)
	low = int64(sample) >> shift << shift
	return low, low + 1<<shift
}
