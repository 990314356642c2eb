// Replays a graph of a thousand small kernels as often as its argument says, and waits for each replay.
#include <cstdlib>

__global__ void turn(float* value) {
    float own = *value;
    for (int pass = 0; pass < 1000; ++pass) own = own * 0.5F + 1;
    *value = own;
}

__global__ void finish(float* value) { *value = 0; }

int main(int, char** arguments) {
    float* value = nullptr;
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    cudaMalloc(&value, sizeof *value);
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int kernel = 1; kernel < 1000; ++kernel) turn<<<1, 1, 0, stream>>>(value);
    finish<<<1, 1, 0, stream>>>(value);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&replay, graph);
    for (int step = std::atoi(arguments[1]); step > 0; --step) {
        cudaGraphLaunch(replay, stream);
        cudaStreamSynchronize(stream);
    }
    return cudaGetLastError();
}
