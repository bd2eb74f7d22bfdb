// Lets the program start on glibc 2.28, whatever it was built on. It cannot be static, since it loads kernels
// and drivers, and the distribution's static libraries call whatever their own glibc has. So the linker sends
// each newer symbol here: CMakeLists.txt gives it --wrap for the first argument of each GCAC_ line below.

#include <fcntl.h>
#include <link.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <span>

#ifdef __x86_64__
#define GCAC_VERSION_SINCE(on_x86) "GLIBC_" on_x86
#define GCAC_JUMP(target) "endbr64\n jmp " target "@PLT\n"
#else
#define GCAC_VERSION_SINCE(on_x86) "GLIBC_2.17"
#define GCAC_JUMP(target) "b " target "\n"
#endif

// In assembly, so that a call passes through with any arguments.
#define GCAC_AS(name, old_name, version) \
  asm(".symver old_" #name ", " #old_name "@" GCAC_VERSION_SINCE(version) "\n"             \
      ".pushsection .text\n .balign 4\n .globl __wrap_" #name "\n .hidden __wrap_" #name "\n" \
      "__wrap_" #name ":\n" GCAC_JUMP("old_" #name) ".popsection")
#define GCAC_OLD(name) GCAC_AS(name, name, "2.2.5")
#define GCAC_OWN(name, declaration) declaration asm("__wrap_" #name)

// These got a new version only because they moved into libc.so.6.
GCAC_OLD(dladdr);
GCAC_OLD(dlclose);
GCAC_OLD(dlerror);
GCAC_OLD(dlopen);
GCAC_OLD(dlsym);
GCAC_OLD(__pthread_key_create);
GCAC_OLD(pthread_attr_getstacksize);
GCAC_OLD(pthread_attr_setstacksize);
GCAC_OLD(pthread_create);
GCAC_OLD(pthread_detach);
GCAC_OLD(pthread_getcpuclockid);
GCAC_OLD(pthread_getspecific);
GCAC_OLD(pthread_join);
GCAC_OLD(pthread_key_create);
GCAC_OLD(pthread_key_delete);
GCAC_OLD(pthread_once);
GCAC_OLD(pthread_rwlock_rdlock);
GCAC_OLD(pthread_rwlock_unlock);
GCAC_OLD(pthread_rwlock_wrlock);
GCAC_OLD(pthread_setspecific);
GCAC_OLD(sem_destroy);
GCAC_OLD(sem_init);
GCAC_OLD(sem_post);
GCAC_OLD(sem_wait);
GCAC_AS(pthread_attr_setaffinity_np, pthread_attr_setaffinity_np, "2.3.4");
GCAC_AS(pthread_getaffinity_np, pthread_getaffinity_np, "2.3.4");
GCAC_AS(pthread_setaffinity_np, pthread_setaffinity_np, "2.3.4");

// These differ only in how they report an error.
GCAC_OLD(exp);
GCAC_OLD(exp2);
GCAC_OLD(fmod);
GCAC_OLD(hypot);
GCAC_OLD(log);
GCAC_OLD(log2);
GCAC_OLD(pow);

// The newer ones take the prefix 0b too.
GCAC_AS(__isoc23_strtol, strtol, "2.2.5");
GCAC_AS(__isoc23_strtoll, strtoll, "2.2.5");
GCAC_AS(__isoc23_strtoul, strtoul, "2.2.5");
GCAC_AS(__isoc23_strtoull, strtoull, "2.2.5");
GCAC_AS(__isoc23_sscanf, __isoc99_sscanf, "2.7");

namespace old_glibc {

// False is always safe.
GCAC_OWN(__libc_single_threaded, char is_single_threaded) = 0;

// On both architectures the kernel's struct stat is the C library's.
GCAC_OWN(stat, int status_of_path(const char* path, void* status));
GCAC_OWN(lstat, int status_of_link(const char* path, void* status));
GCAC_OWN(fstat, int status_of_file(int file, void* status));
GCAC_OWN(fstat64, int status_of_large_file(int file, void* status));
int status_of_path(const char* path, void* status) {
  return int(syscall(SYS_newfstatat, AT_FDCWD, path, status, 0));
}
int status_of_link(const char* path, void* status) {
  return int(syscall(SYS_newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW));
}
int status_of_file(int file, void* status) { return int(syscall(SYS_fstat, file, status)); }
int status_of_large_file(int file, void* status) { return status_of_file(file, status); }

GCAC_OWN(arc4random, std::uint32_t random_word());
std::uint32_t random_word() {
  std::uint32_t word = 0;
  if (getrandom(&word, sizeof word, 0) != sizeof word) std::abort();
  return word;
}

#if __GLIBC_PREREQ(2, 35)
// For the unwinder, which wants the table of the object that holds an address.
GCAC_OWN(_dl_find_object, int find_object(void* address, dl_find_object* found));
int find_object(void* address, dl_find_object* found) {
  const auto visit = [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
    dl_find_object& wanted = *static_cast<dl_find_object*>(data);
    bool holds_it = false;
    wanted.dlfo_eh_frame = nullptr;
    for (const ElfW(Phdr) & part : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const std::uintptr_t start = object->dlpi_addr + part.p_vaddr;
      holds_it |= part.p_type == PT_LOAD &&
                  reinterpret_cast<std::uintptr_t>(wanted.dlfo_map_start) - start < part.p_memsz;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
      if (part.p_type == PT_GNU_EH_FRAME) wanted.dlfo_eh_frame = reinterpret_cast<void*>(start);
    }
    return int(holds_it);
  };
  *found = {.dlfo_map_start = address};
  return dl_iterate_phdr(visit, found) != 0 ? 0 : -1;
}
#endif

// Before 2.34 the C library ran a program's constructors only through a function that the program gave it.
using Main = int(int, char**, char**);
using Constructor = void(int, char**, char**);
using Start = int(Main* main, int count, char** arguments, Constructor* construct, void* finish, void* unload,
                  void* stack);

extern Constructor* const first_constructor[] asm("__init_array_start");
extern Constructor* const past_constructors[] asm("__init_array_end");
asm(".symver old_start, __libc_start_main@" GCAC_VERSION_SINCE("2.2.5"));
Start old_start asm("old_start");

GCAC_OWN(__libc_start_main, Start start);
int start(Main* main, int count, char** arguments, Constructor* /*construct*/, void* finish, void* unload,
          void* stack) {
  const auto construct = [](int words, char** values, char** environment) {
    for (Constructor* const* next = first_constructor; next != past_constructors; ++next)
      (*next)(words, values, environment);
  };
  return old_start(main, count, arguments, construct, finish, unload, stack);
}

}  // namespace old_glibc
