#pragma once

namespace tarn {

// Waits until a socket can be read, or else written. Returns false on an interrupt, and once
// `milliseconds` have passed, if that is above 0.
bool WaitForSocket(int socket, bool to_read, int milliseconds);

// Makes a blocking read fail, and not start again, when its thread gets a signal.
void LetSignalsEndReads(int socket);

// Makes a TCP connection fail about a minute after its peer vanishes, and not hours later.
void WatchForSilentPeer(int socket);

}  // namespace tarn
