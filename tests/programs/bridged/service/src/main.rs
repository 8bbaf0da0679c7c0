// SPDX-License-Identifier: MIT
//! A service with a line for each request: `ping`, `login USER` or `quit`. It prints its port, and at
//! the end, for each endpoint, the median time and the CPU time that it has measured itself.
use std::future::Future;
use std::pin::Pin;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Mutex;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tracing_subscriber::prelude::*;

struct Meter {
    times: Mutex<Vec<Duration>>,
    cpu_ns: AtomicU64,
}

static PING: Meter = Meter::new();
static LOGIN: Meter = Meter::new();

fn thread_cpu_ns() -> u64 {
    extern "C" {
        fn clock_gettime(clock: i32, time: *mut [i64; 2]) -> i32;
    }
    let mut time = [0; 2];
    unsafe { clock_gettime(3, &mut time) };
    (time[0] * 1_000_000_000 + time[1]) as u64
}

impl Meter {
    const fn new() -> Self {
        Self {
            times: Mutex::new(Vec::new()),
            cpu_ns: AtomicU64::new(0),
        }
    }

    fn work(&self, ns: u64) {
        let start = thread_cpu_ns();
        while thread_cpu_ns() - start < ns {}
        self.cpu_ns.fetch_add(thread_cpu_ns() - start, Relaxed);
    }

    async fn time(&'static self, request: impl Future<Output = ()>) {
        let start = Instant::now();
        Polls(self, Box::pin(request)).await;
        self.times.lock().unwrap().push(start.elapsed());
    }

    fn print(&self) {
        let mut times = self.times.lock().unwrap();
        times.sort();
        let median = times[(times.len() - 1) / 2].as_nanos();
        println!("{median} {}", self.cpu_ns.load(Relaxed));
    }
}

/// Adds the CPU time of a future's polls to a meter.
struct Polls<F>(&'static Meter, Pin<Box<F>>);

impl<F: Future> Future for Polls<F> {
    type Output = F::Output;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let start = thread_cpu_ns();
        let outcome = self.1.as_mut().poll(context);
        self.0.cpu_ns.fetch_add(thread_cpu_ns() - start, Relaxed);
        outcome
    }
}

#[tracing::instrument(skip_all)]
async fn backend(user: &str) {
    tokio::time::sleep(Duration::from_millis(if user == "slow" { 400 } else { 1 })).await;
}

#[tracing::instrument]
async fn login(user: &str) {
    backend(user).await;
    let request = perfgate::Handle::current();
    let hashing = tokio::task::spawn_blocking(move || request.run(|| LOGIN.work(15_000_000)));
    hashing.await.unwrap();
}

async fn ping() {
    let request = perfgate::Handle::current();
    let part = tokio::spawn(request.future(async { PING.work(10_000_000) }));
    part.await.unwrap();
}

async fn serve(connection: TcpStream) {
    let mut lines = BufReader::new(connection).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        match line.split_once(' ') {
            Some(("login", user)) => LOGIN.time(login(user)).await,
            _ if line == "ping" => PING.time(perfgate::in_region("ping", ping())).await,
            _ => {
                PING.print();
                LOGIN.print();
                std::process::exit(0);
            }
        }
        lines.get_mut().write_all(b"ok\n").await.unwrap();
    }
}

fn main() {
    tracing_subscriber::registry().with(perfgate::Layer).init();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        println!("{}", listener.local_addr().unwrap().port());
        while let Ok((connection, _)) = listener.accept().await {
            tokio::spawn(serve(connection));
        }
    });
}
