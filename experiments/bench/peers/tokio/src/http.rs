//! A keep-alive server with a task for each connection.

use harness::http::{announce, answer, ADDRESS};
use std::io;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

pub async fn serve() -> ! {
    let listener = TcpListener::bind(ADDRESS).await.unwrap();
    announce(listener.local_addr().unwrap());
    loop {
        let (stream, _) = listener.accept().await.unwrap();
        tokio::spawn(converse(stream));
    }
}

async fn converse(mut stream: TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (mut pending, mut reply) = (Vec::with_capacity(1024), Vec::new());
    while stream.read_buf(&mut pending).await? > 0 {
        while let Some(keep_alive) = answer(&mut pending, &mut reply) {
            stream.write_all(&reply).await?;
            if !keep_alive {
                return Ok(());
            }
        }
    }
    Ok(())
}
