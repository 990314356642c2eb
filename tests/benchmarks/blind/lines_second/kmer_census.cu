// Count the 12-mers of a synthetic sequencing run.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

constexpr int kLength = 12;
constexpr int kWords = 1 << (2 * kLength);
constexpr int kChunk = 8 << 20;
constexpr int kTiles = 52;

static void require(bool ok, const char* what) {
    if (!ok) {
        std::fprintf(stderr, "Could not %s.\n", what);
        std::exit(1);
    }
}

static void check(cudaError_t status) { require(status == cudaSuccess, "complete a CUDA call"); }

__global__ void count_words(const char* bases, int size, unsigned* counts) {
    int first = blockIdx.x * blockDim.x + threadIdx.x;
    if (first + kLength > size) return;
    unsigned forward = 0, reverse = 0;
    for (int i = 0; i < kLength; ++i) {
        char base = bases[first + i];
        if (base == '\n') return;
        unsigned code = (base >> 1) & 3;
        forward = forward << 2 | code;
        reverse |= (code ^ 2) << (2 * i);
    }
    atomicAdd(counts + min(forward, reverse), 1u);
}

static void make_tile(const std::string& path) {
    std::mt19937 random(1);
    std::string reads(kChunk, '\n');
    for (int i = 0; i < kChunk; ++i)
        if (i % 128 != 127) reads[i] = "ACGT"[random() & 3];
    FILE* out = popen(("gzip -1 > '" + path + "'").c_str(), "w");
    require(out && std::fwrite(reads.data(), 1, kChunk, out) == kChunk && pclose(out) == 0, "write the reads");
}

static FILE* open_run(const std::string& tile) {
    std::string command = "gzip -dc";
    for (int i = 0; i < kTiles; ++i) command += " '" + tile + "'";
    return popen(command.c_str(), "r");
}

int main() {
    std::string directory = (std::filesystem::temp_directory_path() / "censusXXXXXX").string();
    require(mkdtemp(directory.data()) != nullptr, "make a directory");
    std::string tile = directory + "/tile.seq.gz";
    make_tile(tile);

    char *host[2], *bases;
    unsigned* counts;
    cudaEvent_t uploaded[2];
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    for (int slot = 0; slot < 2; ++slot) {
        check(cudaMallocHost(&host[slot], kChunk));
        check(cudaEventCreateWithFlags(&uploaded[slot], cudaEventDisableTiming));
    }
    check(cudaMalloc(&bases, kChunk));
    check(cudaMalloc(&counts, kWords * sizeof(unsigned)));
    check(cudaMemsetAsync(counts, 0, kWords * sizeof(unsigned), stream));

    FILE* run = open_run(tile);
    require(run != nullptr, "open the reads");
    auto start = std::chrono::steady_clock::now();
    int chunks = 0;
    for (;; ++chunks) {
        int slot = chunks % 2;
        check(cudaEventSynchronize(uploaded[slot]));
        int size = int(std::fread(host[slot], 1, kChunk, run));
        if (size == 0) break;
        check(cudaMemcpyAsync(bases, host[slot], size, cudaMemcpyHostToDevice, stream));
        check(cudaEventRecord(uploaded[slot], stream));
        count_words<<<(size + 255) / 256, 256, 0, stream>>>(bases, size, counts);
        check(cudaGetLastError());
    }
    check(cudaStreamSynchronize(stream));
    std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    require(pclose(run) == 0, "finish the reads");

    std::vector<unsigned> table(kWords);
    check(cudaMemcpy(table.data(), counts, kWords * sizeof(unsigned), cudaMemcpyDeviceToHost));
    long distinct = kWords - std::count(table.begin(), table.end(), 0u);
    std::printf("%d chunks in %.2f s, %ld distinct words\n", chunks, elapsed.count(), distinct);

    for (int slot = 0; slot < 2; ++slot) {
        check(cudaEventDestroy(uploaded[slot]));
        check(cudaFreeHost(host[slot]));
    }
    check(cudaFree(counts));
    check(cudaFree(bases));
    check(cudaStreamDestroy(stream));
    std::filesystem::remove_all(directory);
    return 0;
}
