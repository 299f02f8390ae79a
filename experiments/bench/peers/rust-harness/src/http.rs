//! Reads and writes what workloads/http/message.cpp does. A peer adds the sockets.

use std::io::{self, Write};
use std::net::SocketAddr;

const LONGEST_HEAD: usize = 8192;

type Status = (u16, &'static str);
const OK: Status = (200, "OK");
const BAD_REQUEST: Status = (400, "Bad Request");
const NOT_FOUND: Status = (404, "Not Found");
const HEAD_TOO_LARGE: Status = (431, "Request Header Fields Too Large");
const NOT_IMPLEMENTED: Status = (501, "Not Implemented");

/// Loopback, at a port that the kernel chooses.
pub const ADDRESS: &str = "127.0.0.1:0";

/// Tells the client where to connect.
pub fn announce(address: SocketAddr) {
    eprintln!("serving http://{address}/");
}

/// Removes the first request from `pending`, and replaces `reply` with the reply to it.
/// Returns whether the connection stays open, or None if the request has not all arrived.
pub fn answer(pending: &mut Vec<u8>, reply: &mut Vec<u8>) -> Option<bool> {
    let mut head = Head::parse(pending)?;
    if head.status == OK && head.path != b"/ping" {
        head.status = NOT_FOUND;
    }
    reply.clear();
    head.write_reply(reply).expect("a Vec takes every write");
    let (size, keep_alive) = (head.size, head.keep_alive);
    pending.drain(..size);
    Some(keep_alive)
}

struct Head<'a> {
    size: usize,
    status: Status,
    path: &'a [u8],
    wants_body: bool,
    keep_alive: bool,
}

impl<'a> Head<'a> {
    fn new(status: Status) -> Self {
        Head {
            size: 0,
            status,
            path: b"",
            wants_body: true,
            keep_alive: false,
        }
    }

    /// None if the request has not all arrived.
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let allowed = &bytes[..bytes.len().min(LONGEST_HEAD)];
        let (mut head, mut begun, mut rest) = (Head::new(OK), false, allowed);
        while rest.contains(&b'\n') {
            match cut(&mut rest, b'\n').trim_ascii() {
                b"" if begun => {
                    head.size = allowed.len() - rest.len();
                    head.keep_alive &= head.status == OK;
                    return Some(head);
                }
                b"" => {}
                line if begun => head.read_field(line),
                line => {
                    head.read_request_line(line);
                    begun = true;
                }
            }
        }
        (allowed.len() == LONGEST_HEAD).then(|| Head::new(HEAD_TOO_LARGE))
    }

    fn read_request_line(&mut self, mut line: &'a [u8]) {
        let method = cut(&mut line, b' ');
        self.path = cut(&mut cut(&mut line, b' '), b'?');
        self.wants_body = method != b"HEAD";
        self.keep_alive = line == b"HTTP/1.1";
        if !self.keep_alive && line != b"HTTP/1.0" {
            self.status = BAD_REQUEST;
        } else if self.wants_body && method != b"GET" {
            self.status = NOT_IMPLEMENTED;
        }
    }

    fn read_field(&mut self, mut line: &[u8]) {
        let name = cut(&mut line, b':');
        while name.eq_ignore_ascii_case(b"connection") && !line.is_empty() {
            let option = cut(&mut line, b',').trim_ascii();
            self.keep_alive &= !option.eq_ignore_ascii_case(b"close");
        }
        let has_body = name.eq_ignore_ascii_case(b"transfer-encoding")
            || (name.eq_ignore_ascii_case(b"content-length") && line.trim_ascii() != b"0");
        if has_body && self.status == OK {
            self.status = NOT_IMPLEMENTED;
        }
    }

    fn write_reply(&self, reply: &mut Vec<u8>) -> io::Result<()> {
        let (code, phrase) = self.status;
        let body = if self.status == OK { "0" } else { phrase };
        write!(reply, "HTTP/1.1 {code} {phrase}\r\n")?;
        write!(reply, "Content-Type: text/plain\r\n")?;
        write!(reply, "Content-Length: {}\r\n", body.len() + 1)?;
        if !self.keep_alive {
            write!(reply, "Connection: close\r\n")?;
        }
        write!(reply, "\r\n")?;
        if self.wants_body {
            writeln!(reply, "{body}")?;
        }
        Ok(())
    }
}

/// Removes what comes before the first `separator`, and that too, and returns the former.
fn cut<'a>(text: &mut &'a [u8], separator: u8) -> &'a [u8] {
    let mut parts = text.splitn(2, |&byte| byte == separator);
    let first = parts.next().unwrap_or_default();
    *text = parts.next().unwrap_or_default();
    first
}
