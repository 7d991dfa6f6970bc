using System.Threading;

namespace Douki.Udp
{
    /// <summary>Wakes one thread, now or when it next waits. Unlike the system's events, it holds no handle.</summary>
    internal sealed class Bell
    {
        private readonly object gate = new object();
        private bool rung;

        public void Ring()
        {
            lock (gate)
            {
                rung = true;
                Monitor.Pulse(gate);
            }
        }

        public void Wait(int milliseconds)
        {
            lock (gate)
            {
                if (!rung) Monitor.Wait(gate, milliseconds);
                rung = false;
            }
        }
    }
}
