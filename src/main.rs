fn main() -> std::process::ExitCode {
    feynman::cli::main()
}
