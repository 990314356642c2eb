// Each step waits in three ways: a stream for another's event, the host for an event, and the host by polling.

#include <chrono>
#include <thread>

__global__ void produce(float* values, int rounds) {
    float value = values[threadIdx.x];
    for (int i = 0; i < rounds; ++i) value = value * 0.999F + 1;
    values[threadIdx.x] = value;
}

int main() {
    float* values = nullptr;
    cudaMalloc(&values, 32 * sizeof(float));
    cudaStream_t first = nullptr, second = nullptr;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaEvent_t produced = nullptr;
    cudaEventCreate(&produced);
    for (int step = 0; step < 50; ++step) {
        produce<<<1, 32, 0, first>>>(values, 200'000);
        cudaEventRecord(produced, first);
        cudaStreamWaitEvent(second, produced);
        produce<<<1, 32, 0, second>>>(values, 2'000'000);
        cudaEventSynchronize(produced);
        while (cudaStreamQuery(second) == cudaErrorNotReady) {
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
