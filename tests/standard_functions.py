"""Standard test functions for emulators. Each takes an array with a row for each input."""

import numpy as np

BOREHOLE = [0.05, 100, 63070, 990, 63.1, 700, 1120, 9855], [0.15, 50000, 115600, 1110, 116, 820, 1680, 12045]
OTL_CIRCUIT = [50, 25, 0.5, 1.2, 0.25, 50], [150, 70, 3, 2.5, 1.2, 300]
PISTON = [30, 0.005, 0.002, 1000, 90000, 290, 340], [60, 0.02, 0.01, 5000, 110000, 296, 360]
WING_WEIGHT = [150, 220, 6, -10, 16, 0.5, 0.08, 2.5, 1700, 0.025], [200, 300, 10, 10, 45, 1, 0.18, 6, 2500, 0.08]


def borehole(x):
    well, reach, upper_flow, upper_head, lower_flow, lower_head, length, conductivity = x
    spread = np.log(reach / well)
    resistance = 1 + 2 * length * upper_flow / (spread * well**2 * conductivity) + upper_flow / lower_flow
    return 2 * np.pi * upper_flow * (upper_head - lower_head) / (spread * resistance)


def otl_circuit(x):
    base1, base2, feedback, collector1, collector2, gain = x
    load = gain * (collector2 + 9)
    base_voltage = 12 * base2 / (base1 + base2)
    return ((base_voltage + 0.74) * load + 11.35 * feedback + 0.74 * feedback * load / collector1) / (load + feedback)


def piston(x):
    mass, area, volume, spring, pressure, ambient, gas = x
    force = pressure * area + 19.62 * mass - spring * volume / area
    heat = pressure * volume * ambient / gas
    swept = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * heat) - force)
    return 2 * np.pi * np.sqrt(mass / (spring + area**2 * heat / swept**2))


def wing_weight(x):
    area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint = x
    cosine = np.cos(np.radians(sweep))
    frame = area**0.758 * fuel**0.0035 * (aspect / cosine**2) ** 0.6 * pressure**0.006 * taper**0.04
    return 0.036 * frame * (100 * thickness / cosine) ** -0.3 * (load * gross) ** 0.49 + area * paint


def friedman(x):
    return 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


def ishigami(x):
    return np.sin(x[0]) * (1 + 0.1 * x[2] ** 4) + 7 * np.sin(x[1]) ** 2


def steps(x):
    return 2 * (x[0] > 0.4) + 3 * (x[1] > 0.7) * x[2] + np.sin(4 * x[3]) + 0.5 * np.floor(3 * x[4])


def outbreak(x):
    """Nothing happens until a product of inputs passes a threshold."""
    reproduction = 6 * (0.2 + x[0]) * (0.3 + x[1]) * (1 - 0.7 * x[2] * x[3]) / (1 + 2 * x[4] + 0.3 * x[5])
    return (1 - 1 / reproduction).clip(0) * (1 + 0.3 * x[6])


def ridges(x):
    """Many inputs that act through a few combinations."""
    order = np.arange(len(x))
    first, second, third = (np.cos(k * order**2) * 0.9**order @ (x - 0.5) for k in (1, 2, 3))
    return np.tanh(2 * first) + 0.5 * second**2 + 0.4 * first * third + 0.3 * np.sqrt(x[0] + 0.1)


def waves(x):
    return np.sin(6 * x[0] * x[1]) + 2 * x[2] * np.exp(-3 * x[3]) + np.cos(4 * (x[4] + x[5])) * x[6] + 0.3 * x[7]
