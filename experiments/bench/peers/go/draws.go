// The draws of gmplab/random.hpp and workloads/open_loop/draws.cpp, to the last bit. A product that
// is added to something stands in float64(), since Go may otherwise fuse the two and round once.

package main

import "math"

type random uint64

func newRandom(seed, stream uint64) random { return random(mix(mix(seed) + stream)) }

func mix(bits uint64) uint64 {
	bits = (bits ^ bits>>30) * 0xbf58476d1ce4e5b9
	bits = (bits ^ bits>>27) * 0x94d049bb133111eb
	return bits ^ bits>>31
}

func (r *random) next() uint64 {
	*r += 0x9e3779b97f4a7c15
	return mix(uint64(*r))
}

func (r *random) uniform() float64 { return float64(float64(r.next()>>11) * 0x1p-53) }

func (r *random) exponential() float64 { return -portableLog(1 - r.uniform()) }

func (r *random) normal() float64 {
	for {
		x := float64(2*r.uniform()) - 1
		y := float64(2*r.uniform()) - 1
		if square := float64(x*x) + float64(y*y); square > 0 && square < 1 {
			return x * math.Sqrt(-2*portableLog(square)/square)
		}
	}
}

func portableLog(x float64) float64 {
	m, e := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, e = float64(2*m), e-1
	}
	s, series := (m-1)/(m+1), 0.0
	for odd := 19.0; odd > 0; odd -= 2 {
		series = float64(series*(s*s)) + 1/odd
	}
	return float64(float64(e)*math.Ln2) + float64(2*s*series)
}

func portableExp(x float64) float64 {
	k := math.Round(x / math.Ln2)
	r, series := x-float64(k*math.Ln2), 1.0
	for term := 13.0; term > 0; term-- {
		series = 1 + float64(series*(r/term))
	}
	return math.Ldexp(series, int(k))
}
