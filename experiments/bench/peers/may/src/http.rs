//! A keep-alive server with a coroutine for each connection.

use harness::http::{announce, answer, ADDRESS};
use may::net::{TcpListener, TcpStream};
use std::io::{self, Read, Write};

pub fn serve() -> ! {
    let listener = TcpListener::bind(ADDRESS).unwrap();
    announce(listener.local_addr().unwrap());
    loop {
        let (stream, _) = listener.accept().unwrap();
        may::go!(move || converse(stream));
    }
}

fn converse(mut stream: TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (mut buffer, mut pending, mut reply) = ([0; 1024], Vec::new(), Vec::new());
    while let size @ 1.. = stream.read(&mut buffer)? {
        pending.extend_from_slice(&buffer[..size]);
        while let Some(keep_alive) = answer(&mut pending, &mut reply) {
            stream.write_all(&reply)?;
            if !keep_alive {
                return Ok(());
            }
        }
    }
    Ok(())
}
