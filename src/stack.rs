//! A stack that is deep enough for any spec within the limits.

/// Passes over code and values recurse as deep as the language's limits allow.
pub const STACK_SIZE: usize = 256 << 20;

/// Runs `work` on a thread with a stack of [`STACK_SIZE`], and waits for it.
pub fn with_stack<T: Send>(work: impl Fn() -> T + Sync) -> T {
    std::thread::scope(|scope| {
        match std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, &work) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            // Where address space is capped, the caller's stack still serves any ordinary spec.
            Err(_) => work(),
        }
    })
}
