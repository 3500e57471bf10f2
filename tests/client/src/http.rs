//! Just enough HTTP for the client: one request a connection, and a body that ends at close, so
//! that a reply can stall between any two events.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

pub struct Request {
    pub path: String,
    /// `Null` when it is not JSON.
    pub body: Value,
}

pub fn read_request(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let mut head = Vec::new();
    for line in reader.by_ref().lines() {
        let line = line?;
        if line.is_empty() {
            break;
        }
        head.push(line.to_ascii_lowercase());
    }
    let length =
        head.iter().find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let path = head.first().and_then(|line| line.split(' ').nth(1));
    Ok(Request {
        path: path.unwrap_or_default().to_owned(),
        body: serde_json::from_slice(&body).unwrap_or_default(),
    })
}

pub fn send_json(mut stream: &TcpStream, status: u16, body: &Value) -> io::Result<()> {
    send_head(stream, status, "application/json", "")?;
    stream.write_all(body.to_string().as_bytes())
}

/// `headers` are whole lines.
pub fn start_events(stream: &TcpStream, headers: &str) -> io::Result<()> {
    send_head(stream, 200, "text/event-stream", headers)
}

pub fn send_event(mut stream: &TcpStream, kind: &str, mut event: Value) -> io::Result<()> {
    event["type"] = kind.into();
    stream.write_all(format!("event: {kind}\ndata: {event}\n\n").as_bytes())
}

fn send_head(mut stream: &TcpStream, status: u16, kind: &str, headers: &str) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let head = format!(
        "HTTP/1.1 {status} -\r\ncontent-type: {kind}\r\n{headers}connection: close\r\n\r\n"
    );
    stream.write_all(head.as_bytes())
}
