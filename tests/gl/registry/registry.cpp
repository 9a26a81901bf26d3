#include "registry.h"

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>
#include <stdexcept>

namespace planish::test {
namespace {

GlParameter read_parameter(const pugi::xml_node& node) {
    std::string text;
    for (const pugi::xml_node& child : node.children()) text += child.value();
    return {.name = node.child_value("name"),
            .type = node.child("ptype") ? node.child_value("ptype") : "void",
            .pointers = static_cast<int>(std::count(text.begin(), text.end(), '*')),
            .constant = text.starts_with("const"),
            .group = node.attribute("group").value(),
            .kind = node.attribute("class").value()};
}

void read_changes(const pugi::xml_node& parent, std::vector<GlRegistry::Change>& changes) {
    for (const pugi::xml_node& node : parent.children()) {
        GlRegistry::Change change{node.attribute("api").as_string(parent.attribute("api").value()),
                                  node.attribute("profile").value(), parent.attribute("number").as_double(),
                                  std::string_view(node.name()) == "remove"};
        for (const pugi::xml_node& command : node.children("command"))
            change.commands.emplace_back(command.attribute("name").value());
        changes.push_back(std::move(change));
    }
}

std::set<std::string> commands_after(const std::vector<GlRegistry::Change>& changes, const std::string& api,
                                     const std::string& profile, double version) {
    std::set<std::string> commands;
    for (const GlRegistry::Change& change : changes) {
        const bool applies =
            (change.api.empty() || change.api == api) && (change.profile.empty() || change.profile == profile);
        if (!applies || change.version > version) continue;
        for (const std::string& command : change.commands) {
            if (change.removes) {
                commands.erase(command);
            } else {
                commands.insert(command);
            }
        }
    }
    return commands;
}

}  // namespace

GlRegistry::GlRegistry() {
    pugi::xml_document document;
    if (!document.load_file(PLANISH_GL_XML)) throw std::runtime_error("cannot read " PLANISH_GL_XML);
    const pugi::xml_node root = document.child("registry");

    for (const pugi::xml_node& node : root.child("commands").children("command")) {
        const GlParameter prototype = read_parameter(node.child("proto"));
        GlCommand& command = commands[prototype.name];
        command.result = prototype.pointers > 0 ? "pointer" : prototype.type;
        command.alias = node.child("alias").attribute("name").value();
        for (const pugi::xml_node& parameter : node.children("param"))
            command.parameters.push_back(read_parameter(parameter));
    }
    for (const pugi::xml_node& node : root.children("feature")) read_changes(node, features);
    for (const pugi::xml_node& node : root.child("extensions").children())
        read_changes(node, extensions[node.attribute("name").value()]);

    const std::set<std::string_view> vendors{"NV",    "AMD", "ATI", "APPLE", "SGI", "SGIS", "SGIX", "QCOM", "IMG",
                                             "INTEL", "IBM", "SUN", "PGI",   "HP",  "INGR", "OML",  "MESA", "3DFX"};
    for (const pugi::xpath_node& found : root.select_nodes("enums/enum[@group]")) {
        const std::string_view name = found.node().attribute("name").value();
        if (vendors.contains(name.substr(name.rfind('_') + 1))) continue;
        std::istringstream listed(found.node().attribute("group").value());
        for (std::string group; std::getline(listed, group, ',');)
            groups[group].push_back(found.node().attribute("value").as_uint());
    }
}

std::set<std::string> GlRegistry::commands_of_version(const std::string& api, const std::string& profile,
                                                      double version) const {
    return commands_after(features, api, profile, version);
}

std::set<std::string> GlRegistry::commands_of_extension(const std::string& api, const std::string& profile,
                                                        const std::string& extension) const {
    return commands_after(extensions.at(extension), api, profile, 0);
}

}  // namespace planish::test
