using System;
using System.Diagnostics;
using System.Drawing;
using System.Windows.Forms;

class Coins : Form {
    readonly PointF[] coins = new PointF[12];
    readonly Stopwatch clock = Stopwatch.StartNew();
    float paddle = 320, direction;

    Coins() {
        Text = "Coins";
        ClientSize = new Size(640, 480);
        DoubleBuffered = true;
        var chance = new Random();
        for (int i = 0; i < coins.Length; i++) coins[i] = new PointF(chance.Next(640), chance.Next(480));
        KeyDown += (sender, key) => direction = key.KeyCode == Keys.Right ? 1 : key.KeyCode == Keys.Left ? -1 : 0;
        KeyUp += (sender, key) => direction = 0;
        new Timer {Interval = 16, Enabled = true}.Tick += (sender, tick) => Step();
    }

    void Step() {
        float step = 200 * (float)clock.Elapsed.TotalSeconds;
        clock.Restart();
        paddle += step * direction;
        for (int i = 0; i < coins.Length; i++) coins[i].Y = (coins[i].Y + step) % 480;
        Invalidate();
    }

    protected override void OnPaint(PaintEventArgs paint) {
        paint.Graphics.FillRectangle(Brushes.Lime, paddle - 50, 410, 100, 20);
        foreach (var coin in coins) paint.Graphics.FillEllipse(Brushes.Gold, coin.X, coin.Y, 16, 16);
    }

    static void Main() { Application.Run(new Coins()); }
}
