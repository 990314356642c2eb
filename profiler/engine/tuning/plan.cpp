#include "profiler/engine/tuning/plan.h"

#include "model/core/text/text.h"
#include "model/workload/config_space.h"

#include <algorithm>
#include <cmath>

namespace ks {
namespace {

const ProgramSpec& programOf(const KernelSpec& kernel, const Candidate& candidate) {
    if (candidate.kind == Candidate::Kind::Reference) return kernel.reference.value();
    if (kernel.prebuilt.empty() || candidate.binary) return kernel.program;
    const auto found = std::ranges::find(kernel.prebuilt, candidate.config.key(),
                                         [](const PrebuiltConfig& one) { return one.config.key(); });
    if (found == kernel.prebuilt.end())
        throw Rejection(status::kCompile,
                        "the workload has no binary for it; `kernelscope export --configs` compiles more");
    if (!found->failure.empty()) throw Rejection(status::kCompile, found->failure);
    return found->program;
}

Plan::View makeView(const ArgumentSpec& argument, Buffer& buffer, const Variables& variables) {
    Plan::View view{.buffer = &buffer, .access = argument.access, .offset = argument.offset.count(variables)};
    const auto available = static_cast<double>(buffer.elements());
    for (const Expression& extent : argument.shape) view.shape.push_back(extent.count(variables));
    if (view.shape.empty()) {
        view.shape = view.offset == 0
                         ? buffer.shape()
                         : std::vector{std::max<std::int64_t>(0, static_cast<std::int64_t>(available) - view.offset)};
    }
    view.strides.resize(view.shape.size());
    double contiguous = 1;
    double span = 1;
    for (std::size_t axis = view.shape.size(); axis-- > 0;) {
        view.strides[axis] = argument.strides.empty() ? static_cast<std::int64_t>(std::min(contiguous, 9e15))
                                                      : argument.strides[axis].count(variables);
        contiguous *= static_cast<double>(view.shape[axis]);
        span += static_cast<double>(view.shape[axis] - 1) * static_cast<double>(view.strides[axis]);
    }
    if (contiguous == 0) span = 0;
    if (static_cast<double>(view.offset) + span > available) {
        argument.offset.fail(fmt::format("the view reaches element {}, but {} has {}",
                                         static_cast<double>(view.offset) + span, buffer.spec().name, available));
    }
    const std::size_t size = sizeOf(argument.type);
    view.span = {buffer.region().address + view.offset * size, static_cast<std::size_t>(span) * size};
    return view;
}

std::uint64_t scalarBits(const ArgumentSpec& argument, const Variables& variables) {
    if (argument.bits) return *argument.bits;
    const double value = argument.value.evaluate(variables);
    std::uint64_t bits = 0;
    storeElement(argument.type, value, &bits);
    if (!isFloating(argument.type) && loadElement(argument.type, &bits) != value) {
        argument.value.fail(fmt::format("expected a value that fits {}, found {}", nameOf(argument.type), value));
    }
    return bits;
}

/// Wrong arguments would otherwise be read as garbage pointers.
void requireMatchingParameters(const Function& function, const LaunchSpec& spec) {
    if (!function.parameterSizes) return;
    const std::vector<std::size_t>& sizes = *function.parameterSizes;
    if (sizes.size() != spec.arguments.size()) {
        throw Error("{} takes {}, but the workload gives {}", function.name, counted(sizes.size(), "argument"),
                    spec.arguments.size());
    }
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        const ArgumentSpec& argument = spec.arguments[i];
        const std::size_t viewBytes = argument.tensorMap ? sizeof(TensorMap) : sizeof(Address);
        if (sizes[i] == (argument.buffer ? viewBytes : sizeOf(argument.type))) continue;
        throw Error("argument {} of {} has {} bytes, but the workload gives {}", i + 1, function.name, sizes[i],
                    argument.buffer ? "a buffer" : nameOf(argument.type));
    }
}

Plan::Step makeStep(const PlanContext& context, const LaunchSpec& spec, const Variables& variables) {
    Plan::Step step{.spec = &spec};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        step.launch.grid[axis] = spec.grid[axis].count(variables);
        step.launch.block[axis] = spec.block[axis].count(variables);
    }
    if (std::ranges::count(step.launch.grid, 0) + std::ranges::count(step.launch.block, 0) > 0) {
        throw Rejection(status::kEmpty, fmt::format("the grid of {} is empty on this shape", spec.entry));
    }
    step.launch.sharedBytes = spec.sharedBytes.count(variables);
    for (const ArgumentSpec& argument : spec.arguments) {
        auto& view = step.views.emplace_back();
        if (argument.buffer) view = makeView(argument, *context.buffers[*argument.buffer], variables);
        step.launch.arguments.push_back(view ? view->span.address : scalarBits(argument, variables));
    }
    if (spec.bytes) step.bytes = spec.bytes->evaluate(variables);
    return step;
}

/// A late binary has layouts of its own, since a tile's shape and its swizzle follow the config.
void describeTensors(Backend& backend, Plan::Step& step, const std::optional<LateBinary>& binary) {
    for (std::size_t i = 0; i < step.views.size(); ++i) {
        const ArgumentSpec& argument = step.spec->arguments[i];
        if (!argument.tensorMap) continue;
        const std::size_t earlier = step.launch.tensorMaps.size();
        if (binary && earlier >= binary->tensorMaps.size())
            throw Error("it takes fewer TMA descriptors than the program's own config");
        const Plan::View& view = step.views[i].value();
        step.launch.tensorMaps[i] =
            backend.describeTensor({view.span.address, view.shape, view.strides, sizeOf(argument.type),
                                    binary ? binary->tensorMaps[earlier] : *argument.tensorMap, argument.padsWithNan});
    }
}

void launchAs(const LateBinary& binary, Backend& backend, Plan& plan) {
    if (std::ranges::count(binary.grid, 0) > 0) throw Rejection(status::kEmpty, "its grid is empty on this shape");
    Launch& launch = plan.steps.front().launch;
    if (binary.scratchBytes > 0) {
        const auto blocks = static_cast<std::size_t>(binary.grid[0] * binary.grid[1] * binary.grid[2]);
        plan.scratch = std::make_shared<DeviceAllocation>(backend, blocks * binary.scratchBytes);
        launch.arguments.at(launch.arguments.size() - 2) = plan.scratch->region().address;
    }
    launch.grid = binary.grid;
    launch.block = {binary.threads, 1, 1};
    launch.sharedBytes = binary.sharedBytes;
}

/// Inductor's rule: each tensor's elements times their size, and twice for one that is read and written.
void accountForViews(Plan& plan) {
    std::map<std::pair<Address, Access>, const Plan::View*> distinct;
    std::set<const Buffer*> read;
    for (const Plan::Step& step : plan.steps) {
        for (const auto& view : step.views) {
            if (view) distinct.emplace(std::pair(view->span.address, view->access), &*view);
            if (view && view->access == Access::In) read.insert(view->buffer);
        }
    }
    const auto addOnce = [](std::vector<Buffer*>& buffers, Buffer* buffer) {
        if (std::ranges::count(buffers, buffer) == 0) buffers.push_back(buffer);
    };
    double bytes = 0;
    for (const auto& [key, view] : distinct) {
        auto viewBytes = static_cast<double>(sizeOf(view->buffer->spec().type));
        for (std::size_t axis = 0; axis < view->shape.size(); ++axis)
            viewBytes *= view->strides[axis] == 0 ? 1 : static_cast<double>(view->shape[axis]);
        const Access access = view->access;
        bytes += viewBytes * (access == Access::Scratch ? 0 : access == Access::In || access == Access::Out ? 1 : 2);
        plan.touched.push_back(view->span);
        if (isChecked(access)) addOnce(plan.written, view->buffer);
        if (access == Access::Accumulate || access == Access::Scratch) plan.zeroed.push_back(view->span);
        if (access == Access::InOut || (access == Access::Out && read.contains(view->buffer)))
            addOnce(plan.restored, view->buffer);
    }
    if (!distinct.empty()) plan.facts.bytes = bytes;
}

GemmCall makeGemm(const GemmBaseline& spec, const BufferSet& buffers, const Variables& variables) {
    const Buffer &a = *buffers[spec.a], &b = *buffers[spec.b], &c = *buffers[spec.c];
    const double m = static_cast<double>(spec.m.count(variables)), n = static_cast<double>(spec.n.count(variables)),
                 k = static_cast<double>(spec.k.count(variables));
    const auto holds = [&](const Buffer& buffer, double elements) {
        return buffer.spec().type == a.spec().type && static_cast<double>(buffer.elements()) >= elements;
    };
    if (!holds(a, m * k) || !holds(b, k * n) || !holds(c, m * n) || std::max({m, n, k}) > INT32_MAX) {
        spec.m.fail("expected buffers of one type that hold m*k, k*n and m*n elements");
    }
    return {a.spec().type,       a.region().address,  b.region().address, c.region().address,
            static_cast<int>(m), static_cast<int>(n), static_cast<int>(k)};
}

std::optional<int> volumeOf(const std::array<std::int64_t, 3>& sizes) {
    double volume = 1;
    for (const std::int64_t size : sizes) volume *= static_cast<double>(size);
    return volume <= INT32_MAX ? std::optional(static_cast<int>(volume)) : std::nullopt;
}

void loadFunctions(const PlanContext& context, Plan& plan, Checked& facts) {
    const auto raise = [](std::optional<int>& most, std::optional<int> value) { most = std::max(most, value); };
    for (Plan::Step& step : plan.steps) {
        const Function& function = context.binaries.function(*plan.job, step.spec->entry);
        step.launch.function = &function;
        raise(facts.registers, function.registers);
        raise(facts.spills, function.spills);
        if (function.staticSharedBytes) {
            raise(facts.sharedBytes, static_cast<int>(std::min<std::int64_t>(
                                         *function.staticSharedBytes + step.launch.sharedBytes, INT32_MAX)));
        }
        requireMatchingParameters(function, *step.spec);
        const auto occupancy = context.backend.admit(step.launch);
        facts.occupancyPercent = facts.occupancyPercent ? std::min(facts.occupancyPercent, occupancy) : occupancy;
    }
}

} // namespace

void Plan::zero(Backend& backend) const {
    for (const Region& region : zeroed) backend.set(region, 0);
}

void Plan::reset(Backend& backend) const {
    for (Buffer* buffer : restored) buffer->restore();
    zero(backend);
}

void Plan::run(Backend& backend) const {
    if (gemm) backend.gemm(*gemm);
    for (const Step& step : steps) backend.launch(step.launch);
}

std::optional<CompileJob> compileJobFor(const Workload& workload, const Candidate& candidate,
                                        const DeviceLimits& limits) {
    if (candidate.kind == Candidate::Kind::Baseline) return std::nullopt;
    if (candidate.binary) return CompileJob{.source = readFile(candidate.binary->file), .isBinary = true};
    const KernelSpec& kernel = workload.kernels.at(candidate.kernel);
    const ProgramSpec& program = programOf(kernel, candidate);
    const Params defined = program.source == kernel.program.source ? candidate.config : Params();
    return compileJobFor(workload, program, defined, variablesFor(limits, candidate.shape, candidate.config));
}

Plan makePlan(const PlanContext& context, const Candidate& candidate, Checked& facts) try {
    const KernelSpec& kernel = context.workload.kernels.at(candidate.kernel);
    const DeviceLimits& limits = context.backend.device().limits;
    const Variables variables = variablesFor(limits, candidate.shape, candidate.config);
    Plan plan{.job = compileJobFor(context.workload, candidate, limits)};
    if (candidate.kind == Candidate::Kind::Baseline) {
        const GemmBaseline& spec = kernel.baseline.value();
        plan.gemm = makeGemm(spec, context.buffers, variables);
        for (const std::size_t operand : {spec.a, spec.b, spec.c})
            plan.touched.push_back(context.buffers[operand]->region());
        plan.written = {context.buffers[spec.c].get()};
        const double m = plan.gemm->m, n = plan.gemm->n, k = plan.gemm->k;
        facts.bytes = (m * k + k * n + m * n) * static_cast<double>(sizeOf(plan.gemm->type));
        facts.flops = 2 * m * n * k;
    } else {
        for (const LaunchSpec& spec : programOf(kernel, candidate).launches) {
            if (!spec.when || spec.when->evaluate(variables) != 0)
                plan.steps.push_back(makeStep(context, spec, variables));
        }
        if (plan.steps.empty()) throw Rejection(status::kEmpty, "none of its launches applies");
        if (candidate.binary) launchAs(*candidate.binary, context.backend, plan);
        for (Plan::Step& step : plan.steps) describeTensors(context.backend, step, candidate.binary);
        if (plan.steps.size() == 1 && context.backend.device().capability()) {
            facts.blocks = volumeOf(plan.steps.front().launch.grid);
            facts.threads = volumeOf(plan.steps.front().launch.block);
        }
        accountForViews(plan);
        facts.bytes = kernel.bytes ? kernel.bytes->evaluate(variables) : plan.facts.bytes;
        if (kernel.flops) facts.flops = kernel.flops->evaluate(variables);
        loadFunctions(context, plan, facts);
    }
    plan.facts = facts;
    return plan;
} catch (const Rejection&) {
    throw;
} catch (const DeviceError&) {
    throw;
} catch (const Error& error) {
    throw Rejection(status::kInvalid, error.what());
}

Plan makeReferencePlan(const PlanContext& context, Candidate candidate) {
    constexpr std::size_t kMostTries = 16;
    const KernelSpec& kernel = context.workload.kernels.at(candidate.kernel);
    std::vector<Choice> choices = enumerateConfigs(kernel, candidate.shape, context.backend.device().limits);
    choices.resize(
        kernel.reference->source == kernel.program.source ? std::clamp<std::size_t>(choices.size(), 1, kMostTries) : 1);
    candidate.kind = Candidate::Kind::Reference;
    std::string firstFailure;
    for (const Choice& choice : choices) {
        candidate.config = choice.params;
        try {
            Checked facts;
            return makePlan(context, candidate, facts);
        } catch (const Rejection& rejection) {
            if (firstFailure.empty()) firstFailure = rejection.what();
        }
    }
    throw Error("the reference cannot run: {}", firstFailure);
}

} // namespace ks
