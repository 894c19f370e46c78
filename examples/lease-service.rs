//! The design of `lease-lock.fey` as real processes, each logging its steps for `feynman conform`.
//!
//! ```text
//! cargo run --example lease-service -- logs [--no-fencing]
//! feynman conform lease-lock --variant fixed logs/*.jsonl
//! ```
//!
//! It starts a lock server, a storage and two clients, which talk over loopback sockets. The first
//! client is paused while it holds the lock, until the second has taken the lock and written. It
//! needs nothing but the standard library: an event is one formatted line.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{self, Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

const LEASE: Duration = Duration::from_millis(100);
const RETRY: Duration = Duration::from_millis(40);

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> Outcome {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [folder] if !folder.starts_with('-') => conduct(folder, "fencing"),
        [folder, "--no-fencing"] => conduct(folder, "no-fencing"),
        [folder, "lock"] => lock_server(Log::create(folder, "lock", "LockServer")?),
        [folder, "storage", mode] => {
            storage(Log::create(folder, "storage", "Storage")?, mode == "fencing")
        }
        [folder, "client", index, lock, storage] => {
            let log = Log::create(folder, &format!("client{index}"), &format!("Client[{index}]"))?;
            client(log, lock.parse()?, storage.parse()?)
        }
        _ => Err("usage: lease-service FOLDER [--no-fencing]".into()),
    }
}

/// One process's log.
struct Log {
    file: File,
    actor: String,
}

impl Log {
    fn create(folder: &str, name: &str, actor: &str) -> Outcome<Log> {
        let file = File::create(Path::new(folder).join(format!("{name}.jsonl")))?;
        Ok(Log { file, actor: actor.into() })
    }

    /// Called before the step's message is sent, so no log has a receipt without its sending.
    fn event(&mut self, fields: &str) -> Outcome {
        let line = format!("{{\"actor\": \"{}\", {fields}}}\n", self.actor);
        Ok(self.file.write_all(line.as_bytes())?)
    }
}

fn lock_server(mut log: Log) -> Outcome {
    let mut lease: Option<(String, Instant)> = None;
    let mut token = 0;
    serve(|client| {
        if lease.take_if(|(_, since)| since.elapsed() >= LEASE).is_some() {
            log.event(r#""step": "expire""#)?;
        }
        let is_free = lease.as_ref().is_none_or(|(holder, _)| holder == client);
        if is_free {
            lease = Some((client.into(), Instant::now()));
            token += 1;
        }
        log.event(&format!(
            r#""on": "Acquire", "from": "{client}", "state": {{"token": {token}}}"#
        ))?;
        Ok(if is_free { token.to_string() } else { "denied".into() })
    })
}

fn storage(mut log: Log, is_fencing: bool) -> Outcome {
    let mut accepted: Vec<u64> = Vec::new();
    serve(|request| {
        let token = request.parse()?;
        if !is_fencing || accepted.iter().all(|newer| *newer <= token) {
            accepted.push(token);
        }
        let state = format!(r#"{{"accepted": {accepted:?}}}"#);
        log.event(&format!(r#""on": "Write", "msg": {{"token": {token}}}, "state": {state}"#))?;
        Ok("done".into())
    })
}

/// Takes the lock, says so, and pauses until its standard input is closed. Then it writes.
fn client(mut log: Log, lock: u16, storage: u16) -> Outcome {
    let token: u64 = loop {
        log.event(r#""step": "acquire""#)?;
        if let Ok(token) = call(lock, &log.actor)?.parse() {
            break token;
        }
        log.event(r#""on": "Denied""#)?;
        thread::sleep(RETRY);
    };
    log.event(&format!(r#""on": "Granted", "msg": {{"token": {token}}}"#))?;
    println!("holding {token}");
    read_line(io::stdin().lock())?;
    log.event(r#""step": "write""#)?;
    call(storage, &token.to_string()).map(drop)
}

/// Prints its port, then answers one line on each connection until its standard input is closed.
fn serve(mut answer: impl FnMut(&str) -> Outcome<String>) -> Outcome {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    println!("{}", listener.local_addr()?.port());
    thread::spawn(|| process::exit(read_line(io::stdin().lock()).is_err().into()));
    for connection in listener.incoming() {
        let mut connection = connection?;
        let reply = answer(&read_line(BufReader::new(&connection))?)?;
        writeln!(connection, "{reply}")?;
    }
    Ok(())
}

fn call(port: u16, request: &str) -> Outcome<String> {
    let mut connection = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    writeln!(connection, "{request}")?;
    read_line(BufReader::new(connection))
}

fn read_line(source: impl BufRead) -> Outcome<String> {
    Ok(source.lines().next().transpose()?.unwrap_or_default())
}

/// Runs the four processes.
fn conduct(folder: &str, mode: &str) -> Outcome {
    fs::create_dir_all(folder)?;
    // Gives the process once it has printed a line, and that line.
    let start = |role: &[&str]| -> Outcome<(Child, String)> {
        let mut command = Command::new(env::current_exe()?);
        command.arg(folder).args(role).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn()?;
        let line = read_line(BufReader::new(child.stdout.as_mut().ok_or("no output")?))?;
        Ok((child, line))
    };
    let (lock, lock_port) = start(&["lock"])?;
    let (storage, storage_port) = start(&["storage", mode])?;
    let (paused, _) = start(&["client", "0", &lock_port, &storage_port])?;
    let (prompt, _) = start(&["client", "1", &lock_port, &storage_port])?;
    for mut child in [prompt, paused, storage, lock] {
        // Waiting closes its standard input.
        if !child.wait()?.success() {
            return Err("a process failed".into());
        }
    }
    Ok(())
}
