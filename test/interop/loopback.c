/* Preloaded into a client that can only listen on every address, so that it listens on loopback alone. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int fd, __CONST_SOCKADDR_ARG given, socklen_t length) {
  const struct sockaddr *address = given.__sockaddr__;
  if (address->sa_family == AF_INET) {
    struct sockaddr_in own = *given.__sockaddr_in__;
    inet_pton(AF_INET, "127.0.0.1", &own.sin_addr);
    return syscall(SYS_bind, fd, &own, sizeof own);
  }
  if (address->sa_family == AF_INET6) {
    struct sockaddr_in6 own = *given.__sockaddr_in6__;
    inet_pton(AF_INET6, "::ffff:127.0.0.1", &own.sin6_addr);
    return syscall(SYS_bind, fd, &own, sizeof own);
  }
  return syscall(SYS_bind, fd, address, length);
}
