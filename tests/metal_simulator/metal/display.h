/// Layers, their drawables, and the display links and run loops that hand those out.
#pragma once

namespace planish::simulator {

void define_display();

}  // namespace planish::simulator
