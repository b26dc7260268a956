#pragma once

namespace tarn {

// Has malloc take its next megabytes in huge pages, and keep those that are freed. A run of a few
// hundredths of a second would otherwise spend a fifth of its time on page faults.
void PrepareHeapForBurst();

// Has malloc keep some tens of megabytes that are freed, for work that takes and frees large
// buffers all the time. Like the above, it must be called before there are threads.
void PrepareHeapForChurn();

// Has malloc give large buffers back as they are freed, which is slower. Otherwise each thread
// keeps as much as it has ever had, in pieces that suit no other work.
void MakeHeapThrifty();

// Gives freed memory back to the system. malloc would keep it for the thread that took it.
void ReleaseFreedMemory();

}  // namespace tarn
