// Runs TableGen on texts that Rust supplies, and hands back its first error instead of printing it.

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "llvm/TableGen/Parser.h"
#include "llvm/TableGen/Record.h"

#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

struct Text {
  const char *data;
  size_t length;
  StringRef str() const { return {data, length}; }
};

struct Host {
  void *reader;
  // The text of an included file, with a NUL after it, or no data.
  Text (*open)(void *reader, Text name);
  void (*report)(void *reader, const char *place, Text message);
};

namespace {

struct HostFile : vfs::File {
  StringRef text;
  explicit HostFile(StringRef text) : text(text) {}
  ErrorOr<vfs::Status> status() override { return vfs::Status(); }
  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &, int64_t, bool, bool) override {
    return MemoryBuffer::getMemBuffer(text);
  }
  std::error_code close() override { return {}; }
};

struct HostFiles : vfs::ProxyFileSystem {
  Host host;
  explicit HostFiles(Host host) : ProxyFileSystem(vfs::getRealFileSystem()), host(host) {}
  ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
    std::string name = path.str();
    Text text = host.open(host.reader, {name.data(), name.size()});
    if (!text.data)
      return std::make_error_code(std::errc::no_such_file_or_directory);
    return std::unique_ptr<vfs::File>(new HostFile(text.str()));
  }
};

struct Run {
  Host host;
  std::jmp_buf escape;
};

// TableGen ends the process after some of its errors, so no error returns to it. What its frames own is leaked.
void onDiagnostic(const SMDiagnostic &diagnostic, void *context) {
  if (diagnostic.getKind() != SourceMgr::DK_Error)
    return;
  Run *run = static_cast<Run *>(context);
  StringRef message = diagnostic.getMessage();
  run->host.report(run->host.reader, diagnostic.getLoc().getPointer(), {message.data(), message.size()});
  std::longjmp(run->escape, 1);
}

bool parse(Run &run, SourceMgr &sources, RecordKeeper &records) {
  if (setjmp(run.escape))
    return false;
  return !TableGenParseFile(sources, records);
}

} // namespace

extern "C" {

RecordKeeper *downhaulTablegenParse(Host host, Text text) {
  Run run{host, {}};
  SourceMgr sources(makeIntrusiveRefCnt<HostFiles>(host));
  sources.setDiagHandler(onDiagnostic, &run);
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(text.str()), SMLoc());
  auto records = std::make_unique<RecordKeeper>();
  return parse(run, sources, *records) ? records.release() : nullptr;
}

// Parses in a child process, and tells whether that ran out of stack or time. TableGen has no limits of its own.
bool downhaulTablegenRunsAway(Host host, Text text, unsigned seconds) {
  pid_t child = fork();
  if (child == 0) {
    for (int number : {SIGSEGV, SIGBUS, SIGABRT, SIGALRM})
      std::signal(number, SIG_DFL);
    rlimit none{0, 0};
    setrlimit(RLIMIT_CORE, &none);
    alarm(seconds);
    // The caller's stack may be vast.
    std::pair<Host, Text> job{host, text};
    auto work = [](void *data) -> void * {
      auto *job = static_cast<std::pair<Host, Text> *>(data);
      return downhaulTablegenParse(job->first, job->second);
    };
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 2 << 20);
    if (pthread_create(&thread, &attributes, work, &job) == 0)
      pthread_join(thread, nullptr);
    _exit(0);
  }
  int status = 0;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(status);
}

void downhaulTablegenFree(RecordKeeper *records) { delete records; }

const Record *downhaulTablegenDef(const RecordKeeper *records, Text name) { return records->getDef(name.str()); }

const Record *const *downhaulTablegenDerived(const RecordKeeper *records, Text base, size_t *count) {
  ArrayRef<const Record *> found = records->getAllDerivedDefinitionsIfDefined(base.str());
  *count = found.size();
  return found.data();
}

// A `def` is at place 0, and the `defm`s that lead to it follow.
const char *downhaulTablegenPlace(const RecordKeeper *records, Text name, size_t index) {
  const Record *record = records->getDef(name.str());
  return record && index < record->getLoc().size() ? record->getLoc()[index].getPointer() : nullptr;
}
}
