#pragma once

namespace tarn {

// Has malloc take its next megabytes in huge pages, and keep those that are freed. A run of a few
// hundredths of a second would otherwise spend a fifth of its time on page faults.
void PrepareHeapForBurst();

}  // namespace tarn
