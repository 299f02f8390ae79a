// The server of `requests`: one G reads the connection, and starts a G for each byte.

package main

import (
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"
)

type serverLog struct {
	Record *record
	// When each request finished, or a negative time if it was given up.
	Finished []time.Duration
	// The service that each was given.
	Served []time.Duration
	// How many finished more than once.
	Repeated int64
	// When the server stopped waiting for the last requests.
	ClosedAt time.Duration
}

type server struct {
	plan             *plan
	finished, served []time.Duration
	left, repeated   atomic.Int64
	closed           atomic.Bool
	allDone          chan struct{}
}

func serveRequests(r request) any {
	p, drain := newPlan(r), r.duration("drain")
	count := int64(len(p.arrivals))
	s := &server{plan: p, finished: unfilled(count), served: unfilled(count), allDone: make(chan struct{})}
	s.left.Store(count + 1) // The reader is one of those that are waited for.

	inherited := os.NewFile(wire, "wire")
	conn, err := net.FileConn(inherited)
	check(err)
	check(inherited.Close())
	defer conn.Close()

	var closedAt time.Duration
	record := measure(func() {
		_, err := conn.Write([]byte{0})
		check(err)
		s.read(conn)
		select {
		case <-s.allDone:
		case <-time.After(drain):
		}
		s.closed.Store(true)
		closedAt = now()
	})
	<-s.allDone // Those that are left now end without being served.
	return serverLog{record, s.finished, s.served, s.repeated.Load(), closedAt}
}

func (s *server) read(conn net.Conn) {
	defer s.done()
	tokens := make([]byte, 1024)
	for index := 0; ; {
		count, err := conn.Read(tokens)
		if err == io.EOF && index == len(s.plan.arrivals) {
			return
		}
		check(err)
		for end := index + count; index < end; index++ {
			go s.serve(index)
		}
	}
}

func (s *server) serve(index int) {
	defer s.done()
	served := s.handle(s.plan.tasks(index))
	if at := now(); !s.closed.Load() {
		if s.finished[index] >= 0 {
			s.repeated.Add(1)
		}
		s.finished[index], s.served[index] = at, served
	}
}

func (s *server) handle(tasks []time.Duration) (served time.Duration) {
	if len(tasks) == 1 {
		return s.perform(tasks[0])
	}
	replies := make(chan time.Duration, len(tasks))
	for _, task := range tasks {
		go func(service time.Duration) { replies <- s.perform(service) }(task)
	}
	for range tasks {
		served += <-replies
	}
	return served
}

func (s *server) perform(service time.Duration) time.Duration {
	if !s.closed.Load() {
		work(service)
	}
	return service
}

func (s *server) done() {
	if s.left.Add(-1) == 0 {
		close(s.allDone)
	}
}
