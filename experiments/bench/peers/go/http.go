// A keep-alive server that reads and writes what workloads/http/message.cpp does, without net/http.

package main

import (
	"bytes"
	"fmt"
	"log"
	"net"
)

const longestHead = 8192

var phrases = map[int]string{
	200: "OK", 400: "Bad Request", 404: "Not Found",
	431: "Request Header Fields Too Large", 501: "Not Implemented",
}

type head struct {
	size, status         int
	path                 []byte
	wantsBody, keepAlive bool
}

// serveHTTP never returns.
func serveHTTP(request) any {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	log.Printf("serving http://%s/", listener.Addr())
	for {
		conn, err := listener.Accept()
		check(err)
		go converse(conn)
	}
}

func converse(conn net.Conn) {
	defer conn.Close()
	buffer := make([]byte, 1024)
	var pending, reply []byte
	for {
		size, err := conn.Read(buffer)
		if err != nil {
			return
		}
		pending = append(pending, buffer[:size]...)
		for h, whole := parseRequest(pending); whole; h, whole = parseRequest(pending) {
			if h.status == 200 && string(h.path) != "/ping" {
				h.status = 404
			}
			reply = appendReply(reply[:0], h)
			if _, err := conn.Write(reply); err != nil || !h.keepAlive {
				return
			}
			pending = pending[:copy(pending, pending[h.size:])]
		}
	}
}

func parseRequest(allowed []byte) (h head, whole bool) {
	if len(allowed) > longestHead {
		allowed = allowed[:longestHead]
	}
	h.status = 200
	begun := false
	for rest := allowed; bytes.IndexByte(rest, '\n') >= 0; {
		switch line := trim(cut(&rest, '\n')); {
		case len(line) > 0 && begun:
			h.readField(line)
		case len(line) > 0:
			h.readRequestLine(line)
			begun = true
		case begun:
			h.size = len(allowed) - len(rest)
			h.keepAlive = h.keepAlive && h.status == 200
			return h, true
		}
	}
	return head{size: longestHead, status: 431, wantsBody: true}, len(allowed) == longestHead
}

func (h *head) readRequestLine(line []byte) {
	method := cut(&line, ' ')
	target := cut(&line, ' ')
	h.path = cut(&target, '?')
	h.wantsBody = string(method) != "HEAD"
	h.keepAlive = string(line) == "HTTP/1.1"
	if !h.keepAlive && string(line) != "HTTP/1.0" {
		h.status = 400
	} else if h.wantsBody && string(method) != "GET" {
		h.status = 501
	}
}

func (h *head) readField(line []byte) {
	name := cut(&line, ':')
	for isWord(name, "connection") && len(line) > 0 {
		if isWord(trim(cut(&line, ',')), "close") {
			h.keepAlive = false
		}
	}
	hasBody := isWord(name, "transfer-encoding") ||
		isWord(name, "content-length") && string(trim(line)) != "0"
	if hasBody && h.status == 200 {
		h.status = 501
	}
}

func appendReply(reply []byte, h head) []byte {
	phrase := phrases[h.status]
	body, closing := "0\n", ""
	if h.status != 200 {
		body = phrase + "\n"
	}
	if !h.keepAlive {
		closing = "Connection: close\r\n"
	}
	const form = "HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\n%s\r\n"
	reply = fmt.Appendf(reply, form, h.status, phrase, len(body), closing)
	if h.wantsBody {
		reply = append(reply, body...)
	}
	return reply
}

// cut removes what comes before the first separator, and that too, and returns the former.
func cut(text *[]byte, separator byte) (first []byte) {
	first, *text, _ = bytes.Cut(*text, []byte{separator})
	return first
}

func trim(text []byte) []byte { return bytes.Trim(text, " \t\r") }

func isWord(text []byte, word string) bool {
	return len(text) == len(word) && bytes.EqualFold(text, []byte(word))
}
