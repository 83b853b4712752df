"""Relays loopback connections to a port, with half a round trip added each way. It prints its own port.

Usage: delaying_proxy.py PORT ROUND_TRIP_MS
"""

import asyncio
import contextlib
import sys


async def relay(reader, writer, delay_s):
    loop = asyncio.get_running_loop()
    late = asyncio.Queue()

    async def read():
        with contextlib.suppress(ConnectionError):
            while data := await reader.read(1 << 16):
                late.put_nowait((loop.time() + delay_s, data))
        late.put_nowait(None)

    reading = asyncio.create_task(read())
    while item := await late.get():
        await asyncio.sleep(item[0] - loop.time())
        writer.write(item[1])
    writer.close()
    await reading


async def main(port, delay_s):
    async def accept(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(relay(reader, far_writer, delay_s), relay(far_reader, writer, delay_s))

    server = await asyncio.start_server(accept, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]), float(sys.argv[2]) / 2e3))
