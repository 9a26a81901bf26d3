#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "compiler/emit/buffer_layout.h"
#include "compiler/emit/linked_stage.h"
#include "compiler/emit/signature.h"
#include "compiler/emit/slots.h"
#include "compiler/emit/spirv_builder.h"
#include "compiler/emit/system_values.h"
#include "compiler/emit/unrolling.h"
#include "compiler/syntax/restore.h"
#include "compiler/tree/intrinsics.h"
#include "compiler/tree/program.h"

namespace planish::compiler {

/// Compiles one shader. The result is valid as it stands: no optimiser has to legalise it, which is why it is quick,
/// and why the author's functions and names survive into MSL.
ShaderCode emit_shader(const Program& program, const ShaderCall& call);

/// Writes the SPIR-V for one entry point and all that it reaches.
///
/// - A matrix is a list of its rows, so HLSL's rows are SPIR-V's columns and a product's operands swap. One that
///   SPIR-V has no type for is an array of rows. A lone row or component stands for its whole.
/// - Textures, samplers and buffers exist only while compiling. A variable or struct that holds one has no member for
///   it; the emitter follows which resource it is, and writes a function once for each set of resources that it is
///   given.
/// - Buffers are read as registers or words at Direct3D's own offsets, which no SPIR-V or Metal struct can always
///   express.
///
/// Its members are in one file for each job, named below.
class Emitter {
public:
    /// The UAVs that must declare a 32-bit format, because they are read or changed atomically. That is learnt only
    /// after their type is written, so a run that adds to the set must be repeated.
    using ExactFormats = std::set<std::pair<const Variable*, uint32_t>>;

    Emitter(const Program& program, const ShaderCall& call, ExactFormats& exact_formats,
            const LinkedStage* linked = nullptr);
    ShaderCode run();
    /// After the run of a LinkedStage: what each resource is.
    std::vector<ResourceUse> resource_uses() const;

private:
    /// What an object-typed component holds.
    struct Object {
        const Variable* variable = nullptr;  ///< The uniform it came from; null while it has no value.
        uint32_t index = 0;                  ///< Among that uniform's objects.
        bool ambiguous = false;              ///< It depends on the path taken.
        Id selector = 0;                     ///< If set, it is `choices[selector]`.
        std::span<const Object> choices;     ///< Those with neither variable nor `ambiguous` cannot be chosen.

        bool operator==(const Object& other) const {
            return variable == other.variable && index == other.index && ambiguous == other.ambiguous &&
                   selector == other.selector && choices.data() == other.choices.data();
        }
    };

    struct Value {
        const Type* type = nullptr;
        Id id = 0;  ///< Zero for a type without numbers.
        const Object* objects = nullptr;
    };

    /// A constant buffer as SPIR-V declares it. Scalars and vectors are members of their own type. Anything larger is a
    /// run of four-word registers, which also holds whatever is packed into its last one.
    struct Block {
        struct Member {
            uint32_t offset;
            uint32_t registers;  ///< Zero for a scalar or vector.
            const Type* type;    ///< Of the member, or of one register.
            Id whole;
            bool is_matrix;
        };
        Id variable = 0;  ///< Zero for a GLSL block, where the place says which buffer of this type is read.
        Id type = 0;
        /// Its arrays and matrices do not keep to registers. So it is one run of them, and a place counts words.
        bool packed = false;
        std::vector<Member> members;

        uint32_t member_at(uint32_t offset) const;
    };

    /// Somewhere a value can be read from, and perhaps written to.
    struct Place {
        enum class Kind : uint8_t { value, pointer, constants, words, texel, view };

        Kind kind = Kind::value;
        const Type* type = nullptr;
        Id id = 0;  ///< The value; the pointer; the register or word to add to `offset`; the texel's coordinate.
        spv::StorageClass storage = spv::StorageClassFunction;

        Object* objects = nullptr;
        Id object_selector = 0;     ///< To add to `objects`.
        uint32_t object_reach = 0;  ///< The most that it can be.
        uint32_t region = 0;        ///< How deep in branches and loops the variable was declared.

        Object resource;  ///< For words and texels.
        const Block* block = nullptr;
        uint32_t offset = 0;  ///< In bytes.
        uint32_t step = 4;    ///< Bytes between a vector's components.
        Packing packing = Packing::tight;

        const Place* whole = nullptr;  ///< A view is the components `picks` of this.
        const uint32_t* picks = nullptr;
    };

    struct Home {
        Place* place = nullptr;
        const double* known = nullptr;   ///< Its value, if it is never assigned to and starts as a constant.
        const double* pinned = nullptr;  ///< Its value in the round being unrolled, or in the call being specialised.
    };

    /// A resource that the shader uses.
    struct Binding {
        ResourceUse use;
        Resource resource;
        Id variable = 0;
        Id type = 0;
        Id counter = 0;
        ResourceAccess counts{};
        bool coherent = false;
        bool read = false;
    };

    /// A function, written for one set of resources.
    struct Instance {
        Id id = 0;
        /// On return: the result's objects, those of each out parameter, then those of the statics.
        std::optional<std::vector<Object>> objects;
        bool reads_caller = false;  ///< It interpolates an input that its caller chose, so no other call can share it.
    };

    struct Frame {
        const Function* function = nullptr;
        Instance* instance = nullptr;  ///< Null in the entry point.
        Frame* caller = nullptr;
        const Expr* call = nullptr;
        Id break_target = 0;
        Id continue_target = 0;
        bool* breaks = nullptr;  ///< Set when a jump to the target is written.
        bool* continues = nullptr;
        uint32_t region = 0;
        uint32_t loop_region = 0;
        struct Overwritten {
            Object* object;
            Object before;
            uint32_t region;
        };
        std::vector<Overwritten> overwritten;  ///< Objects assigned in a branch that they outlive.
    };

    /// Steps into an expression or statement for as long as it lives.
    class Descent {
    public:
        Descent(Emitter& emitter, Location location)
            : location_(emitter.location_, location), depth_(emitter.depth_, emitter.depth_ + 1) {
            // Calls, statements and expressions add up here, since a callee is written inside its first call.
            if (emitter.depth_ > 3 * limits::nesting)
                fail_limit(location, "the depth of nesting through calls", 3 * limits::nesting);
        }

    private:
        Restore<Location> location_;
        Restore<uint32_t> depth_;
    };

    /// One register of the interface.
    struct Port {
        SignatureElement element;
        Id variable = 0;
        const Type* type = nullptr;  ///< Of the variable, or of one element if it is an array.
        std::optional<spv::BuiltIn> builtin;
        std::optional<uint32_t> first;  ///< Its place in that array.
        /// Set for a geometry shader's input, whose variable has all that for each vertex: the one to read.
        std::optional<uint32_t> vertex;
    };

    /// An output stream of an HLSL geometry shader. Direct3D looks at one only if it is used.
    struct Stream {
        const Variable* parameter = nullptr;
        bool is_used = false;
        std::vector<Port> ports;

        const Type* type() const { return parameter->type->leaf(0); }
    };

    // emit_values.cpp: types, constants, and taking values apart and together
    Id type_of(const Type* type);
    Id constant(const Type* type, const double* values);
    Id splat(const Type* type, double value);
    Id uint_constant(uint32_t value) { return splat(scalar_type(Scalar::uint32), value); }
    Id uint_op(spv::Op op, Id a, Id b) { return spirv_.op(op, type_of(scalar_type(Scalar::uint32)), {a, b}); }
    Value zero(const Type* type);
    Value part(const Value& value, uint32_t child);
    Value compose(const Type* type, std::span<const Value> children);
    Value pick(const Value& value, const Type* type, const uint32_t* picks);
    Value component(Value value, uint32_t index);
    /// Whether they are scalars and vectors that make up `vector` as they are.
    static bool fill_exactly(const Type* vector, std::span<const Value> sources);
    Value construct(const Type* type, std::span<const Value> sources);
    Value assemble(const Type* type, std::vector<Value>& stack);
    Value convert(const Value& value, const Type* type) { return construct(type, {&value, 1}); }
    Value convert_numbers(const Value& value, const Type* type);
    Id float_to_integer(Id value, const Type* type);
    /// Applies `compute(row_type, rows)` to scalars or vectors, or to each row of matrices.
    template <typename Compute>
    Value by_rows(const Type* type, std::span<const Value> operands, const Compute& compute) {
        const uint32_t rows = type->rows;
        Value results[4];
        for (uint32_t row = 0; row < rows; ++row) {
            Id ids[4]{};
            for (size_t i = 0; i < operands.size(); ++i)
                ids[i] = rows == 1 ? operands[i].id : part(operands[i], row).id;
            const Type* row_type = scalar_or_vector(type->scalar, type->columns);
            results[row] = {row_type, compute(row_type, Words(ids, operands.size()))};
        }
        return rows == 1 ? Value{type, results[0].id} : compose(type, {results, rows});
    }

    // emit_places.cpp: variables and their parts
    Place& home_of(const Variable& variable);
    Place& declare(const Variable& variable, spv::StorageClass storage, Id initializer = 0);
    Place value_place(const Value& value);
    Place place(const Expr& expr);
    bool is_trusted(const Variable& variable) const;
    /// Refuses a constant index out of bounds or an integer division by zero, unless the code may prove dead.
    void check_constant_operand(const Expr& expr, const double* values) const;
    Place child(Place parent, uint32_t index);
    Place dynamic_child(Place parent, const Value& index, bool in_bounds = false);
    Place component_place(Place parent, uint32_t index);
    Value load(const Place& place);
    void store(const Place& place, const Value& value);

    // emit_objects.cpp: following resources through variables
    Object* own_objects(const Variable& variable);
    const Object* load_objects(const Place& place);
    void store_objects(const Place& place, const Object* objects);
    /// Runs `body` as a branch or loop, after which the objects that it changed are ambiguous.
    void in_region(bool loop, const std::function<void()>& body);
    /// For each object that an `if` changes, what it holds after each side, and how deep its variable is declared.
    struct Fork {
        std::array<Object, 2> sides;
        uint32_t region;
    };
    using Forks = std::map<Object*, Fork>;
    /// Runs one side of an `if`, moves the changes that it makes to objects into `forks`, and undoes them.
    void in_fork(size_t side, Forks& forks, const std::function<void()>& body);
    /// After the `if`, each object is the one from the side that `condition` took.
    void join_forks(Id condition, const Forks& forks, std::array<bool, 2> reached);
    void overwrite(Object& held, const Object& object, uint32_t region);
    /// Runs `use` with the resource itself: once, or in each case of a switch over the choices.
    Value with_resource(const Object& object, const Type* result, const std::function<Value(const Object&)>& use);

    // emit_buffers.cpp: constant, structured and raw buffers
    void declare_block(const ConstantBuffer& buffer);
    Block& new_block(const BufferLayout& layout, std::string_view type_name, bool is_tbuffer = false);
    const Block& block_of(const Type* members);
    void declare_buffer(const BufferLayout& layout, const ConstantBuffer* buffer);
    Id block_variable(const Place& place);
    Value array_length(const Expr& array);
    Place memory_child(Place parent, uint32_t index);
    Value load_memory(const Place& place);
    Value read_register(const Place& place, uint32_t offset, const Type* type);
    void store_words(const Place& place, const Value& value);
    Id word_pointer(const Place& place, uint32_t offset);
    Value from_words(const Value& words, const Type* type);
    Value to_words(const Value& value);
    Id declare_words(std::string_view name, bool counter);
    Value buffer_access(const Expr& expr, const Object& buffer);

    // emit_bindings.cpp: resources and their reflection
    Binding& binding_of(const Object& object, TextureShape combined = TextureShape::none);
    Binding& add_binding(const ResourceUse& use, Resource resource);
    Id image_type(const Resource& resource, bool exact_format);
    Binding& sampler_of(const Object& texture);
    /// Whether its elements are one resource and one variable. Each still has a Binding of its own.
    bool is_resource_array(const Variable& variable) const;
    ExactFormats::key_type format_key(const Object& object) const;
    bool holds_float_bits(const Object& image) const;
    void declare_handle(Binding& binding, std::string_view suffix);
    Id handle_pointer(const Binding& binding);
    void finish_binding(Binding& binding, uint32_t number);
    void finish_bindings();
    Id option(std::string_view name, const Type* type, double value, uint32_t id);

    // emit_textures.cpp
    Value resource_access(const Expr& expr);
    Value texture_access(const Expr& expr, const Object& texture, const Object& sampler,
                         std::span<const Value> operands);
    Value sample(const Expr& expr, Binding& texture, Id sampled, std::span<const Value> operands);
    Value gather(const Expr& expr, const Binding& texture, Id sampled, std::span<const Value> operands);
    Value offset_coordinate(const Binding& texture, Id sampled, std::span<const Value> operands);
    Value load_texel(const Object& texture, const Type* type, Id coordinate, Id level = 0, Id sample = 0);
    void store_texel(const Object& texture, Id coordinate, const Value& value);
    Value image_size(const Binding& texture, Id level);
    Value dimensions(const Expr& expr, const Binding& texture, Id level);
    Value level_of_detail(Id sampled, const Value& coordinate, bool clamped);
    bool small_offset(const Expr& offset);
    Id load_handle(const Binding& binding) { return spirv_.op(spv::OpLoad, binding.type, {handle_pointer(binding)}); }
    Id count_samples(const Binding& texture);
    Value sample_position(Id count, Id index);

    // emit_expressions.cpp
    Value value(const Expr& expr);
    void bind(const Variable& variable, const Value& value);
    const double* known(const Expr& expr, uint32_t depth = 0);
    Value unary(const Expr& expr);
    Value binary_chain(const Expr& expr);
    Value binary(Tok op, const Type* type, const Value& left, const Value& right, const double* known_right = nullptr);
    Id divide(bool remainder, const Type* type, Id a, Id b, bool positive_divisor);
    Value choose(const Value& test, const Value& yes, const Value& no);
    /// Computes `yes` or `no`, whichever `test` picks. Either may be null, and then stands for `test` itself.
    Value choose_lazily(const Type* type, const Value& test, const Expr* yes, const Expr* no);
    Value assign(const Expr& expr);
    Place target(const Expr& expr);
    Id arithmetic(spv::Op op, Id type, Words operands);

    // emit_intrinsics.cpp
    Value intrinsic(const Expr& expr);
    Value transpose(const Value& matrix);
    Value dot(const Value& a, const Value& b);
    Value power(const Expr& expr, const Value& base, const Value& exponent);
    Value atomic(const Expr& expr);
    void barrier(uint16_t kind);
    void discard();
    void require_stage(Stage stage, std::string_view what) const;

    // emit_statements.cpp
    void statement(const Stmt& stmt);
    void declaration(const Variable& variable);
    void branch(Id condition, Hint hint, const std::function<void()>& yes, const std::function<void()>& no = {});
    void loop(const Stmt& stmt);
    void switch_(const Stmt& stmt);
    void open_merge(Id label, bool reached);

    // emit_unrolled.cpp: making texel offsets and resources constant, as fxc does by unrolling and inlining
    /// Writes each round of `loop` apart, if its body needs that and `start` fixes the number of rounds.
    bool unroll(const Stmt& start, const Stmt& loop);
    /// The counter's value at each test of the condition; empty if those are not known.
    std::vector<const double*> count_rounds(const Stmt& loop, const Variable& counter, const double* first);
    /// For each parameter, the constant that the function is specialised for, or null.
    std::vector<const double*> constant_arguments(const Expr& call);

    // emit_functions.cpp
    Value call(const Expr& expr);
    Value call_with(const Expr& expr, std::vector<Value>& arguments, std::span<const Place> targets);
    const Instance& instantiate(const Expr& call, std::span<const Value> arguments);
    void bind_parameter(const Variable& parameter, const Value& value);
    void function_body(const Function& function);
    void return_(const Value& result);
    void initialize_globals();
    /// Calls a small function of the compiler's own, which `write` defines at its first use.
    Id subroutine(const char* name, const Type* type, Id parameter_type, Words arguments,
                  const std::function<Id(Words)>& write);

    // emit_interface.cpp
    void declare_interface();
    /// Adds a parameter of the entry point to the inputs, to the uniforms, or to neither if its call gives it.
    void add_input(size_t position, const Type* type, Signature& inputs);
    void append_clip_distances(Signature& outputs) const;
    std::vector<Port> declare_ports(Signature signature, bool output);
    void declare_system_value(Port& port, const SystemValue& system, const Signature& signature);
    static bool is_flat(const Type* type, Modifiers modifiers);
    void decorate_interpolation(Id variable, const Type* type, Modifiers modifiers);
    void declare_varying(Port& port, bool output);
    Id variable_type(const Port& port, Id of_one_vertex);
    Value fit(const Value& value, const Type* type);
    Place port_place(const Port& port, bool output, uint32_t component = 0);
    void write_outputs(const Value& result);
    void write_ports(const Value& value, const Port*& next);
    Id builtin_variable(spv::BuiltIn builtin, Id type, bool output);

    // emit_inputs.cpp
    void read_inputs();
    Value read_ports(const Type* type, const Port*& next, const std::function<Value(const Port&)>& read);
    Value read_port(const Port& port);
    Value read_primitive(const Type* type, const Port* first);
    Value pixel_position(const Port& port, const Value& frag_coord);
    Value position_in_pixel(const Port& port);
    Id sample_count();
    Value interpolate(const Expr& expr);
    Value interpolate_part(const Expr& part, Frame& frame, const Intrinsic& intrinsic, Id where);

    // emit_geometry.cpp
    void declare_geometry(const GeometryLayout& layout, bool has_streams);
    void decorate_stream(Id output, uint32_t stream);
    /// Emits a vertex or ends a strip.
    Value geometry_call(const Expr& expr);
    void emit_or_end(bool emits, uint32_t stream);

    // emit_streams.cpp: the interface of an HLSL geometry shader
    void declare_geometry_interface();
    void use_stream(uint32_t index);
    Value stream_access(const Expr& expr, const Object& object, const Value& vertex);
    void finish_streams();

    // emit_linked.cpp
    void declare_linked_port(const LinkedStage::Port& port);
    void declare_linked_interface();
    Value interpolate_linked(const Variable& variable, const Intrinsic& intrinsic, Id where);
    void finish_linked_bindings();

    const Program& program_;
    const ShaderCall& call_;
    const LinkedStage* linked_;  ///< Null for HLSL.
    ExactFormats& exact_formats_;
    SpirvBuilder spirv_;
    Arena arena_;
    Reflection reflection_;
    Location location_ = 0;  ///< Of the expression or statement being written.
    uint32_t depth_ = 0;

    Id numeric_types_[4][4][4]{};  ///< By ScalarType, rows and columns.
    std::unordered_map<const Type*, Id> aggregate_types_;
    std::map<std::pair<const Type*, const double*>, Id> aggregate_constants_;  ///< Those of the tree.
    Id words_types_[2]{};

    std::vector<Home> homes_;    ///< By Variable::number.
    std::vector<bool> reached_;  ///< By Variable::number: a global that the shader names.
    ConstantUsers constant_users_;
    size_t unrolled_rounds_ = 1;  ///< The product over the loops being unrolled.
    std::vector<Place*> static_objects_;
    std::vector<const Expr*> chain_;  ///< The binary operators whose left operand is being written.
    Frame* frame_ = nullptr;
    std::vector<bool> active_;  ///< By Function::number: it is being written.
    std::map<std::vector<uint64_t>, Instance> instances_;
    std::map<std::pair<std::string_view, Id>, Id> subroutines_;

    std::deque<Binding> bindings_;
    std::deque<Block> blocks_;
    std::map<const Type*, const Block*> block_types_;
    ConstantBuffer parameters_{.name = "$Params"};
    Id sample_count_ = 0;
    Id sample_positions_ = 0;
    uint32_t shared_bytes_ = 0;
    bool device_barrier_ = false;
    bool interlocked_ = false;
    bool has_streams_ = false;

    Id entry_ = 0;
    std::vector<Id> interface_;
    std::vector<Port> inputs_, outputs_;
    std::vector<Stream> streams_;
    bool legacy_outputs_ = false;                     ///< They have Direct3D 9's semantics.
    Value position_;                                  ///< What was last written to the position.
    std::map<const Variable*, size_t> first_inputs_;  ///< Where each parameter's ports start.
    std::map<std::pair<spv::BuiltIn, bool>, Id> builtins_;
};

}  // namespace planish::compiler
