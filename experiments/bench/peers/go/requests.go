// workloads/requests.cpp in Go, with arrive=poller.
//
// Go has no way for a thread outside its scheduler to start a G. So the generator is another
// process, which sends one byte on loopback for each request, and a G of the server reads them.
// This process starts those two on their CPUs, sleeps, and then does the accounts.

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

const (
	serverRole    = "requests: server"
	generatorRole = "requests: generator"
	// The descriptor on which each of the two finds its end of the connection.
	wire = 3
)

func requests(r request) any {
	r.require("arrive", "poller")
	r.require("stall", "0ns")
	runtime.LockOSThread() // A child gets the CPUs of the thread that starts it, and dies with it.
	serverCPUs, generatorCPUs := splitCPUs(r.Procs)
	ownCPU := len(generatorCPUs) == 1 && generatorCPUs[0] != serverCPUs[0]
	r.Settings["own_cpu"] = ownCPU
	sending, receiving := connectedPair()

	// The generator never gives way, and Go's signal to do so would only make it late.
	generator := start(r, generatorRole, 1, generatorCPUs, sending, "GODEBUG=asyncpreemptoff=1")
	generator.read(new(ready))
	server := start(r, serverRole, r.Procs, serverCPUs, receiving)

	var served serverLog
	var sent generatorLog
	server.finish(&served)
	generator.finish(&sent)
	served.Record.flagIf(!ownCPU, "generator_shares_cpu")
	return account(newPlan(r), r.Procs, served, sent)
}

// connectedPair has no Nagle's delay, as is Go's default.
func connectedPair() (dialled, accepted *os.File) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	defer listener.Close()
	file := func(conn net.Conn, err error) *os.File {
		check(err)
		defer conn.Close()
		copied, err := conn.(*net.TCPConn).File()
		check(err)
		return copied
	}
	return file(net.Dial("tcp", listener.Addr().String())), file(listener.Accept())
}

type child struct {
	process *exec.Cmd
	output  *json.Decoder
}

// start runs this program again in a role, and gives it the end of the connection.
func start(r request, role string, procs int, cpus []int, end *os.File, environment ...string) child {
	defer end.Close()
	r.Workload = role
	input, err := json.Marshal(r)
	check(err)
	process := exec.Command("/proc/self/exe")
	process.Env = append(append(os.Environ(), environment...), fmt.Sprint("GOMAXPROCS=", procs))
	process.Stdin, process.Stderr = bytes.NewReader(input), os.Stderr
	process.ExtraFiles = []*os.File{end}
	process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := process.StdoutPipe()
	check(err)
	confineThread(cpus)
	check(process.Start())
	return child{process, json.NewDecoder(output)}
}

func (c child) read(value any) {
	if err := c.output.Decode(value); err != nil {
		check(fmt.Errorf("the server or the generator has failed: %w", err))
	}
}

func (c child) finish(value any) {
	c.read(value)
	check(c.process.Wait())
}
