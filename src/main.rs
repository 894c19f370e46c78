/// The interpreter and the front end make many small values, for which this is the quicker allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    feynman::cli::main()
}
