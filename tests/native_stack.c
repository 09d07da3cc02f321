// Loaded into each test worker, so that a crash leaves the stack of the thread that crashed.
#include <execinfo.h>
#include <signal.h>
#include <unistd.h>

static void *frames[64];

static void print_stack(int number) {
    static const char title[] = "\nNative stack:\n";
    if (write(2, title, sizeof title - 1) > 0) backtrace_symbols_fd(frames, backtrace(frames, 64), 2);
    raise(number);
}

__attribute__((constructor)) static void install(void) {
    const int fatal[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE};
    struct sigaction action = {.sa_handler = print_stack};
    action.sa_flags = SA_ONSTACK | SA_RESETHAND | SA_NODEFER;
    backtrace(frames, 1);  // its first call loads a library, which a handler must not do
    for (unsigned index = 0; index < sizeof fatal / sizeof *fatal; index++)
        sigaction(fatal[index], &action, 0);
}
