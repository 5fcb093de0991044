// The Python methods that krnl adds to Kompute's classes. krnl/_runtime/drivers/kompute.py calls them.
#pragma once

#include <string_view>

namespace krnl {

namespace py = pybind11;
using Tensors = std::vector<std::shared_ptr<kp::Tensor>>;
using Words = std::vector<uint32_t>;

constexpr uint32_t maxTimestamps = 1024;  // Far more than a batch has commands.

inline Words toWords(const py::bytes& bytes) {
    const auto view = static_cast<std::string_view>(bytes);
    Words words(view.size() / 4);
    std::memcpy(words.data(), view.data(), 4 * words.size());
    return words;
}

// Copies part of a tensor. Kompute's own ops copy only whole ones.
class OpCopyRange : public kp::OpBase {
  public:
    OpCopyRange(std::shared_ptr<kp::Tensor> source, std::shared_ptr<kp::Tensor> target, vk::BufferCopy range)
        : source(std::move(source)), target(std::move(target)), range(range) {}

    void record(const vk::CommandBuffer& commands) override {
        afterEarlierWork(commands);
        commands.copyBuffer(source->constructDescriptorBufferInfo().buffer,
                            target->constructDescriptorBufferInfo().buffer, range);
        if (target->tensorType() == kp::Tensor::TensorTypes::eHost) beforeHostReads(commands);
    }
    void preEval(const vk::CommandBuffer&) override {}
    void postEval(const vk::CommandBuffer&) override {}

  private:
    std::shared_ptr<kp::Tensor> source, target;
    vk::BufferCopy range;
};

struct Access {
    static std::shared_ptr<kp::Algorithm> unbuilt(kp::Manager& manager, bool hasUniform, uint32_t subgroupSize = 0) {
        std::shared_ptr<kp::Algorithm> algorithm(new kp::Algorithm(manager.mDevice), [](kp::Algorithm* dropped) {
            // Kompute's destructor leaves these.
            std::free(dropped->mPushConstantsData);
            std::free(dropped->mSpecializationConstantsData);
            delete dropped;
        });
        algorithm->mHasUniform = hasUniform;
        algorithm->mSubgroupSize = subgroupSize;
        // The list would otherwise grow with every binding that was ever made.
        if (manager.mManagedAlgorithms.size() == manager.mManagedAlgorithms.capacity()) manager.clear();
        manager.mManagedAlgorithms.push_back(algorithm);
        return algorithm;
    }

    // An Algorithm on other tensors that borrows the pipeline of `owner`, since making one is slow.
    static std::shared_ptr<kp::Algorithm> rebind(kp::Manager& manager, std::shared_ptr<kp::Algorithm> owner,
                                                 const Tensors& tensors) {
        auto bound = unbuilt(manager, owner->mHasUniform);
        bound->mTensors = tensors;
        bound->mPipeline = owner->mPipeline;
        bound->mPipelineLayout = owner->mPipelineLayout;
        bound->mPushConstantsSize = owner->mPushConstantsSize;
        bound->mPushConstantsDataTypeMemorySize = owner->mPushConstantsDataTypeMemorySize;
        bound->createParameters();
        return bound;
    }

    // Replaces a Sequence's commands. krnl/_runtime/drivers/interface.py describes the tuples.
    static void record(kp::Sequence& sequence, const py::list& commands, bool isReusable, bool isTimed) {
        using Usage = vk::CommandBufferUsageFlagBits;
        using TensorPointer = std::shared_ptr<kp::Tensor>;
        sequence.clear();
        const vk::CommandBuffer& buffer = *sequence.mCommandBuffer;
        buffer.begin(vk::CommandBufferBeginInfo(isReusable ? Usage::eSimultaneousUse : Usage::eOneTimeSubmit));
        sequence.mRecording = true;
        if (isTimed) buffer.resetQueryPool(queries(sequence), 0, commands.size() + 1);
        uint32_t stamps = 0;
        const auto stamp = [&] {
            if (isTimed) buffer.writeTimestamp(vk::PipelineStageFlagBits::eBottomOfPipe, queries(sequence), stamps++);
        };
        for (const py::handle item : commands) {
            stamp();
            const auto command = item.cast<py::tuple>();
            if (command.size() == 5) {
                const auto algorithm = command[0].cast<std::shared_ptr<kp::Algorithm>>();
                algorithm->setWorkgroup({command[2].cast<uint32_t>(), command[3].cast<uint32_t>(), 1});
                Words constants = toWords(command[1].cast<py::bytes>());
                if (algorithm->mHasUniform) {
                    afterEarlierWork(buffer);
                    buffer.updateBuffer(algorithm->mTensors.back()->constructDescriptorBufferInfo().buffer, 0,
                                        4 * constants.size(), constants.data());
                    constants = {0};
                }
                skipsBarrier = !command[4].cast<bool>();
                kp::OpAlgoDispatch(algorithm, constants).record(buffer);
            } else {
                const auto [from, to, size] = command[2].cast<std::array<uint64_t, 3>>();
                OpCopyRange(command[0].attr("handle").cast<TensorPointer>(),
                            command[1].attr("handle").cast<TensorPointer>(), {from, to, size})
                    .record(buffer);
            }
        }
        stamp();
        sequence.end();
    }

    // Kompute's own way to make this pool asks for timestamps on graphics queues too.
    static vk::QueryPool queries(kp::Sequence& sequence) {
        const vk::QueryPoolCreateInfo request({}, vk::QueryType::eTimestamp, maxTimestamps);
        auto& pool = sequence.timestampQueryPool;
        if (!pool) pool = std::make_shared<vk::QueryPool>(sequence.mDevice->createQueryPool(request));
        return *pool;
    }

    static std::vector<uint64_t> timestamps(kp::Sequence& sequence, uint32_t count) {
        std::vector<uint64_t> ticks(count);
        Checked{"vkGetQueryPoolResults"} =
            sequence.mDevice->getQueryPoolResults(queries(sequence), 0, count, 8 * count, ticks.data(), 8,
                                                  vk::QueryResultFlagBits::e64 | vk::QueryResultFlagBits::eWait);
        return ticks;
    }

    // Starts the commands of `recorded` under the fence of `sequence`, so that they can be in flight many times.
    static void submit(kp::Sequence& sequence, const kp::Sequence& recorded) {
        const auto own = sequence.mCommandBuffer;
        sequence.mCommandBuffer = recorded.mCommandBuffer;
        try {
            sequence.evalAsync();
        } catch (...) {
            sequence.mCommandBuffer = own;
            sequence.mIsRunning = false;
            throw;
        }
        sequence.mCommandBuffer = own;
    }

    static void waitIdle(kp::Manager& manager) {
        // It can fail only on a lost device, which is idle.
        vkDeviceWaitIdle(static_cast<VkDevice>(*manager.mDevice));
    }
};

template <typename Class>
py::class_<Class, std::shared_ptr<Class>> existing(py::module_& module, const char* name) {
    return py::reinterpret_borrow<py::class_<Class, std::shared_ptr<Class>>>(module.attr(name));
}

inline void bind(py::module_& module) {
    const auto withoutGil = py::call_guard<py::gil_scoped_release>();

    // factory(call, VkResult) makes the exception for a failed call. It is kept for the process's life.
    static py::handle errorFactory;
    module.def("set_error_factory", [](py::object factory) { errorFactory = factory.release(); });
    py::register_local_exception_translator([](std::exception_ptr thrown) {
        try {
            std::rethrow_exception(thrown);
        } catch (const vk::SystemError& error) {
            if (!errorFactory) throw;
            const std::string_view what = error.what();
            py::object raised = errorFactory(what.substr(0, what.find(": ")), error.code().value());
            PyErr_SetObject(py::type::handle_of(raised).ptr(), raised.ptr());
        }
    });

    existing<kp::Manager>(module, "Manager")
        .def(py::init([](uint32_t device, const Words& queues, const std::vector<std::string>& extensions,
                         uint32_t version, uintptr_t features) {
                 // A Manager that is made later by Kompute's own constructor must not see these.
                 struct Reset {
                     ~Reset() { instanceVersion = VK_API_VERSION_1_1, featureChain = nullptr; }
                 } reset;
                 instanceVersion = version;
                 featureChain = reinterpret_cast<const void*>(features);
                 return std::make_shared<kp::Manager>(device, queues, extensions);
             }),
             py::arg("device"), py::arg("queues"), py::arg("extensions"), py::arg("version"), py::arg("features"))
        .def("empty_tensor",
             [](kp::Manager& self, uint32_t words, kp::Tensor::TensorTypes type) {
                 return self.tensor(nullptr, words, 4, kp::Tensor::TensorDataTypes::eUnsignedInt, type);
             },
             withoutGil)
        .def("pipeline",
             [](kp::Manager& self, const Tensors& tensors, bool hasUniform, const py::bytes& spirv,
                const Words& constants, uint32_t pushWords, uint32_t subgroupSize) {
                 const Words code = toWords(spirv);
                 auto algorithm = Access::unbuilt(self, hasUniform, subgroupSize);  // The GIL guards the Manager's list.
                 py::gil_scoped_release release;
                 algorithm->rebuild(tensors, code, {1, 1, 1}, constants, Words(pushWords));
                 return algorithm;
             })
        .def("rebind", &Access::rebind)
        .def("forget_destroyed", &kp::Manager::clear)
        .def("wait_idle", &Access::waitIdle, withoutGil);

    existing<kp::Sequence>(module, "Sequence")
        .def("record_all",
             [](kp::Sequence& self, const py::list& commands, bool isTimed) {
                 Access::record(self, commands, false, isTimed);
             })
        .def("timestamps", &Access::timestamps)
        .def("record_reusable",
             [](kp::Sequence& self, const py::list& commands) { Access::record(self, commands, true, false); })
        .def("submit", [](kp::Sequence& self) { Access::submit(self, self); }, withoutGil)
        .def("submit_other", &Access::submit, withoutGil)
        .def("wait",
             [](kp::Sequence& self, uint64_t nanoseconds) { return !self.evalAwait(nanoseconds)->isRunning(); },
             withoutGil);
}

}  // namespace krnl
