/* Firmware that only runs the agent. Build it with a port, NAME.c, NAME_agent.c and -DMODEL=NAME. */
#include "port.h"

#define PASTED(model, ending) model##ending
#define NAMED(model, ending) PASTED(model, ending)
#define QUOTED(text) #text
#define HEADER(name) QUOTED(name.h)
#define HEADER_OF(model) HEADER(NAMED(model, _agent))

#include HEADER_OF(MODEL)

int main(void)
{
    static NAMED(MODEL, _agent) agent;
    port_open();
    for (;;) {
        NAMED(MODEL, _agent_receive)(&agent, port_read(), port_write);
    }
}
