millwatch.yaml(5)

# NAME

millwatch.yaml - the config of millwatchd and millwatch

# DESCRIPTION

One YAML file, by default _/etc/millwatch/millwatch.yaml_, says which devices to
poll, what their registers mean, and what to estimate and watch. Any section may
be left out. *millwatch check* lists every mistake as _FILE:LINE: what is wrong_.

```
links:
  plc: {tcp: "127.0.0.1:1502", unit_id: 1, period: 1s}
tags:
  glue:  {holding: 100, type: float32, order: CDAB, units: L/min}
  chips: {modicon: 40017, scale: 0.1}
  resin: {expr: "84.5 * glue / chips", when: "chips > 20"}
monitors:
  internal_bond:
    target: lab
    inputs: [chips, {tag: resin, delay: 4min, average: 30s}]
    limits: {low: 0.35}
```

# VALUES

A value's type comes from its key, so _no_ and _0012_ stay texts where a text is
wanted. Unknown and repeated keys are mistakes. The file is UTF-8.

[[ *Type*
:[ *Written as*
|  Number
:  With a decimal point. A whole one may be hexadecimal. No leading zeros.
|  Duration
:  500ms, 30s, 4min, 1h30min, 14d, 2w, 5y, or 0.
|  Size
:  A number and kB, MB, GB, TB, or KiB to TiB.
|  Time
:  ISO 8601. Without an offset it is in the config's timezone.
|  Flag
:  true or false; also yes, no, on and off.
|  Range
:  [LOW, HIGH]; null leaves an end open.
|  Address
:  HOST:PORT, or "[IPV6]:PORT".
|  Path
:  A relative one starts at the config file's folder.
|  List
:  [a, b]; a single value is a list of one.
|  Name
:  Any printable text, in quotes where YAML needs them.

Anchors, aliases and *<<* merges work. A map's own keys override merged ones, and an
earlier merge overrides a later one.

## Formulas

A formula names tags, and has + - \* / ^, the comparisons < <= > >= == !=, the
logic && || ! and the choice ?:. The functions are abs, min, max, avg, sum, sqrt,
exp, ln, log10, sin, cos, tan, asin, acos, atan, rint and sign. A name with other
characters than letters, digits, underscores and dots goes between backquotes.
If any tag in a formula has no good value, neither has the formula.

# KEYS

## The top level

*state_dir*
	The folder that holds the stored data and the control socket.
	Default: /var/lib/millwatch.

*timezone*
	The zone, such as Europe/Warsaw, of every time that is typed or read without an
	offset. Without it, the system's zone is used.

*anchors*
	A place to define YAML anchors. Its contents are not read otherwise.

*links*, *tags*, *lines*, *templates*, *monitors*
	Each of these maps names of your choice to the keys that the sections below
	describe.

*tag_lists*
	A list of CSV files or workbooks that hold more tags.

*alerts*, *store*, *trainer*, *web*, *mqtt*, *hmi*
	See their sections.

## links

A link is one connection or one serial bus, with any number of units on it. It
has one of *tcp*, *rtu_over_tcp* and *serial*. Two links cannot share a port.

*tcp*
	The address of a Modbus TCP device or gateway. The port may be left out if it
	is 502.

*rtu_over_tcp*
	The address of a gateway that passes raw RTU frames.

*serial*
	A serial port; see the next section.

*period*
	How often to poll, from 10ms to 1d. Default: 1s.

*timeout*
	How long to wait for a reply. Default: 1s.

*unit_id*
	The unit id of the tags that do not give their own.

*order*
	The byte order of the tags that do not give their own: ABCD, CDAB, BADC or DCBA.
	Default: ABCD.

*max_registers*
	The most registers that the device gives in one request. Default: 125.

*max_gap*
	How many unused registers a request may span to save another request. Some devices
	refuse such requests. Without this key, a request spans unused registers only to
	read a formula's tags together.

*quirks*
	A list of the device's departures from the protocol: leading_zero (a zero byte
	before each RTU reply), any_unit_id (replies name another unit), wrong_length
	(in the TCP header), padded_bits (a byte too many after coils or discrete
	inputs), bits_from_zero (those are right only when read from address 0). A link
	that needs one of the first four names it; *millwatch probe* finds the last.

*pause_after_connect*
	A pause for a device that ignores the first request after connecting. Default: 0.

*pause_between_requests*
	Extra silence before each request. Default: 0.

*max_backoff*
	The longest wait between tries at a dead link or unit. Default: 10s.

*close_after_poll*
	Closes the connection between polls, for a device that accepts only one.
	Default: false.

*heartbeat*
	A tag of this link that must keep changing. When it stops changing, as on a stopped
	PLC that still answers, all the link's tags are stale.

*heartbeat_timeout*
	How long the heartbeat may stay unchanged. Without this key, it is 10s or three of
	the tag's periods, whichever is longer.

## serial

*device*
	The port's path. Required.

*baud*
	300, 600, 1200, 2400, 4800, 9600, 19200, 38400, 57600, 115200, 230400, 460800
	or 921600. Default: 19200.

*parity*
	none, even or odd. Default: even.

*stop_bits*
	1 or 2. Default: 1.

*rs485*
	Lets the kernel switch the transceiver of a built-in RS-485 port. Default: false.

*echo*
	Set this for a two-wire adapter that repeats each request. Default: false.

## tags

A tag has one of *holding*, *input*, *coil*, *discrete*, *modicon*, *expr* and
*rate*. With none of them it is not polled, and gets its values only from the files of
*millwatch replay* and *millwatch import*.

*holding*, *input*, *coil*, *discrete*
	The address as it goes on the wire, from 0 to 65535.

*modicon*
	The address as five or six digits that count from 1: 00001 is coil 0, 10001
	discrete input 0, 30001 input register 0, and 40001 or 400001 holding
	register 0.

*link*
	The link to read it from. Without this key, it is the line's link, or the config's
	only link.

*unit_id*
	From 0 to 255 on TCP, and from 1 to 247 on a serial bus. It must be given here, on
	the line or on the link, because a guess could read another device.

*type*
	uint16, int16, uint32, int32, uint64, int64, float32, float64 or text.
	Default: uint16.

*order*
	The order in which the bytes arrive, where A is the most significant: ABCD, CDAB,
	BADC or DCBA. Without this key, the link's order is used.

*registers*
	The length of a text, up to 31 registers of two characters each. It is required for
	a text.

*bit*, *byte*
	Takes one bit or byte of an integer. 0 is the least significant.

*scale*
	The value is the raw number times *scale*, plus *offset*. Default: 1.

*offset*
	Added after scaling. Default: 0.

*invalid*
	A list of codes that mean "no value". Each is a number before scaling, or raw bits
	in hexadecimal, as in [0x8000, -9999]. With *byte*, a code that fits in one byte is
	compared with that byte, and any other with the whole value.

*valid*
	A range, after scaling. A value outside it is not used.

*period*
	A multiple of the link's period, for a tag that may be polled less often. For
	a tag from files, the usual spacing of their rows.

*units*
	The units, as a label. If you change them, *millwatch check* says what that does to
	the history and the models.

*history*
	The tag's name in history files, if it differs.

*steady*
	Marks a tag that normally does not change, so that it is never reported as frozen.
	Bits, coils, discrete inputs, texts and a line's product tag are always steady. A
	steady number in a formula is also checked not to have changed while the formula's
	other tags were read. Default: false.

*expr*
	A formula that derives this tag from others. A tag cannot be derived from itself,
	even indirectly.

*rate*
	The rate of a counter; see the next section.

*when*
	A formula. While it is false, a derived tag has no value.

## rate

*of*
	The counter's tag. Required.

*per*
	The time unit of the rate. For example, 1h turns tonnes into t/h. Required.

*over*
	The time over which the rate is measured. The counter's period is used if that is
	longer. Default: 1min.

*wraps_at*
	The scaled value at which the counter starts again from 0. Without this key, an
	integer counter wraps at the end of its type's range.

## tag_lists

Each item is a path, or a map with the keys below. The file has a column _name_,
and a column for each key of a tag that it uses, except *rate*. *valid* is the
two columns _valid_low_ and _valid_high_; the codes of *invalid* have spaces
between them. An empty cell is a key left out. The columns _comment_,
_description_, _note_ and _remark_ are ignored. Semicolons, tabs, decimal commas and title rows
are read as in any other table. A number that may have a thousands mark, such as
1,234 or, between semicolons, 1.234, is refused. A row called Total that holds
only sums or a count is ignored. A workbook's sheet is named as in
_tags.xlsx#Press_.

```
tag_lists:
  - {file: press-tags.csv, defaults: {link: plc, type: float32}}
```

*file*
	Its path. Required.

*encoding*
	An iconv name such as CP1252, if it is not UTF-8.

*ignore*
	A list of further columns to ignore.

*defaults*
	Keys of a tag, for the rows that leave them out.

## lines

A line is a press line or a belt. A tag or a monitor that is written inside line
_cv01_ is called _cv01.NAME_. Inside the line, and in its monitors, a name means
the line's own tag if there is one, and else the global one.

An entry of *templates* has the same keys, except *template*. A line's own keys
override its template's; its tags, monitors and properties are added to the
template's, and replace those of the same name.

```
lines:
  cv01: {template: belt, link: bus, unit_id: 1}
  cv02: {template: belt, link: bus, unit_id: 2}
templates:
  belt:
    tags:
      speed: {holding: 100, scale: 0.01}
      power: {holding: 113, scale: 0.1}
    running: "speed > 0.2"
    monitors:
      power: {target: {tag: power}, inputs: [speed, ambient]}
```

*template*
	The name of a template.

*link*, *unit_id*
	The link and the unit id of the line's tags that do not give their own.

*address_offset*
	Added to the addresses of the line's tags, for belts whose registers are blocks in
	one PLC. Neither this nor *unit_id* applies to a tag on another link than the
	line's. Default: 0.

*running*
	A formula that is true while the line runs. Without it, the line always runs. The
	models learn only from what is made while the line runs and has settled.

*speed*, *settle*, *stations*, *product*, *products*, *order*, *stack*, *volume*, *resin*, *holds*, *sampling*
	See their sections.

*tags*, *monitors*
	As at the top level.

*properties*
	What the lab tests on the line's boards. Each property has the keys of a monitor,
	except *target*. Property _IB_ of line _press1_ becomes the monitor _press1.IB_.

*inputs*, *sampled_at*, *period*, *lab*, *retrain*
	These monitor keys apply to all the line's properties. A property's own keys
	override them, key by key.

*specification*
	The limits of the line's properties and monitors. For each product, give each
	property's *low* and *high*, or {} if it is meant to have no limit. Or give the
	name of a sheet that has the limits.

```
lines:
  press1:
    product: {tag: recipe}
    inputs: [resin, density, press_factor]
    lab: {reported_after: 2h, columns: {time: Cut, id: Board}}
    properties:
      IB: {units: N/mm2}
      swelling: {units: "%", lab: {reported_after: 26h}}
    specification:
      P2-16: {IB: {low: 0.35}, swelling: {}}
      P5-18: {IB: {low: 0.45}, swelling: {high: 10}}
```

A specification sheet, CSV or _FILE.xlsx#SHEET_, has a row for each product, named
in the column _product_ or else in the first. A column such as _IB min_ or
_swelling max_ holds numbers. A column named _IB_ alone holds limits such as >=
0.35, <= 14 or 600..700. A dash says that no limit is meant. Other columns are
ignored, so a property with no column must have *limits*, if only {}. The
sheet is read with the config: reload after changing it.

Limits are in the property's *units*. A heading or a cell that names other units
of the same quantity, such as kPa for a property in MPa, is a mistake.

## speed

*tag*
	The line's speed. Required.

*to_m_per_s*
	The factor from its units to m/s: 0.001 for mm/s, 0.016667 for m/min. Required.

## settle

*start*
	How long after a start the line counts as settling. The models do not learn from
	that material. Default: 5min.

*change*
	The same after a product change. Default: 2min.

## stations

A map from names to places along the line. Stations need the line's *speed*.

*at_m*
	The station's position, in metres from any point that you choose. It rises
	downstream.

*from_m*, *to_m*
	The two ends of a long station, such as the press. An input there is averaged over
	the material's passage.

*plus*
	A fixed time that the material takes from the station to that position, such as its
	time in a bin. Default: 0.

## product

*tag*
	The tag with the product's code. The models treat it as a name, never as a number.
	Required.

*at*
	The station whose material the code describes. From there it travels with the
	material.

## products

A map from products' names to their codes. A code that is not listed is a product
of its own.

*codes*
	A list of numbers or texts. Without it, the name is the code.

## order

*tag*
	The tag with the order's number or text. Holds then name their orders. Required.

*at*
	The station whose board it describes.

## stack

*tag*
	The tag with the stack's number or text. Holds then name their stacks. Required.

*at*
	The station whose board it describes, such as the saw.

## volume

*tag*
	The line's output in m3/h, for holds and reports. It may be derived from speed,
	width and thickness. Required.

## resin

*tag*
	The resin's flow in kg/h, for reports. Required.

*dose*
	The tag of the input that says how much resin the board gets. It must be
	proportional to the flow, as a percentage of the dry wood is. With it, a report
	estimates how much resin could be saved.

*dosed_flow*
	The tag of the part of the flow that the dose sets, such as the core layer's, in
	kg/h. Without it the dose sets all.

*price*
	The price of a kg, for the worth of that saving.

## holds

*risk*
	Board is held if its chance of being past a limit is higher than this. With 1,
	only the board next to a failed test is held. Default: 0.1.

*next_to_a_test*
	A failed test always holds its product for this long before and after it. With a
	shorter time, the board is also judged in shorter pieces. Default: 30min.

*ships_after*
	How long board waits before it can ship. Until then lab results may still clear
	a hold that rests on estimates alone. Default: 8h.

## sampling

*per_day*
	The most samples that the lab is asked for in any 24 hours; 0 for none.
	Default: 6.

## monitors

*target*
	What to estimate: _lab_ for a lab result, or {tag: NAME} for a measured value. A
	lab target's models follow the lab's results. A measured target's models keep to a
	healthy baseline. Required.

*inputs*
	A list of tags' names, or of the maps described below. A lab target needs at
	least one.

*units*
	The units, as a label. Without this key, a measured target has its tag's units.

*line*
	The line whose running rule, stations and products apply.

*sampled_at*
	The station at which the lab's samples are cut. Without this key, it is the station
	of the last input, to which the live estimate also refers.

*period*
	How often to estimate, from 10ms. Without this key, it is 5s, or the period of the
	slowest link or file if that is longer.

*models*
	A list of model files to start from. millwatch never changes them. Without them,
	the monitor records data until it has enough to train.

*hmi_slot*
	The number of its block of HMI registers, from 0 to 999.

*limits*, *alerts*, *lab*, *retrain*, *baseline*, *drift*
	See their sections. What *alerts* leaves out comes from the top level.

## target

*tag*
	The measured value.

## inputs

An input has *tag* or *time_in*. With no *delay*, *average* or *at*, it is the
tag's current value.

*tag*
	A tag's name.

*time_in*
	A station that is a stretch. The input is the seconds that the material spent
	there, and is called time_in_STATION.

*name*
	A name for the input, which lets you use one tag twice. Models match their inputs
	by name.

*at*
	The station where the tag is measured.

*delay*
	A fixed delay, added to the station's. Default: 0.

*average*
	The time over which it is averaged. Default: 0.

*pinned*
	Keeps the input even if screening would drop it. Default: false.

*adjust*
	Lets *millwatch advise* suggest a value for it.

## adjust

*range*
	The lowest and highest settings that may be suggested. Required.

*effect*
	Which way the target moves when the input is raised: up, down or unknown. There
	is no advice on an input if the models have learnt otherwise. Default: unknown.

*cost*
	The cost of one unit of the input. Make it negative where more is cheaper, as for a
	speed. Default: 1.

## limits

*low*, *high*
	The limits, in the target's units.

*products*
	A map from products' names to their own *low* and *high*. If a product leaves one
	out, the general limit applies. List a product that is meant to have no limit as
	{}, or it raises an unguarded alert.

*risk*
	The limit alert is raised when the chance of being past a limit is over this.
	Default: 0.5.

*deadband*
	How far back inside the limit the value must be to clear the alert. Without it,
	it is derived from the noise.

*while*
	When a measured target's limits apply: always, running or by_side. With running,
	they apply only once the line runs and has settled. With by_side, the high limit
	always applies, and the low limit only while running. Default: by_side.

*inrush*
	While the line is stopped or settling, a measured target may be past its limit for
	this long before the on delay starts. Default: 20s.

## alerts

Unless either delay is set, a measured target's drift and novelty alerts wait no
longer than 1/200 of its baseline.

*on_delay*
	How long a condition must last before it is raised. Default: 30s.

*off_delay*
	How long it must be gone before it is cleared. Default: 2min.

*false_per_month*
	How many false drift alerts you accept in a month, for each monitor. It is the only
	sensitivity setting. Default: 0.5.

*priority*
	low, medium, high, critical, or by_kind for each kind's own. Default: by_kind.

*action*
	The site's own advice to the operator, added to each message.

## lab

These keys say how to read the lab's sheet, and what to expect of its results.

*columns*
	See the next section.

*only*
	A map from columns to values. Only rows that have them all are read.

*reported_after*
	How long a result takes to become known, for a sheet that has no column for that.
	It is never assumed to be zero.

*overdue_after*
	How much running time without a result raises an alert. With 0, it is derived from
	the usual gap between results. Default: 0.

*valid*
	A range. A result outside it is held until it is confirmed.

*watch*
	A folder, or a pattern such as _/srv/lab/press1-\*.xlsx_. The service imports each
	sheet that is saved there, and again whenever it changes. It must be able to read
	them, which it cannot under /home or /tmp.

*sheet*
	The workbook's sheet, where several hold tables.

*encoding*
	The encoding of a text file that is not UTF-8, such as windows-1250.

*decimal*
	point or comma, where a file does not show its decimal mark.

*dates*
	dmy, mdy or ymd, where a file does not show the order of its dates.

*day_start*
	A time of day such as 06:00, for a sheet whose night samples keep the date before.

*missing*
	A list of words or numbers that mean "not tested". A result with any other word
	among its specimens is held for review.

## columns

*time*
	When the sample was cut: one column, or the date's and the time's. Without it,
	the column _time_.

*reported*
	When the result became known, in the same way.

*value*
	A list of columns, one for each specimen. Without it, the column _value_, or
	those named after the property: _IB1_, _IB 2_ and so on, or else _IB_.

*product*
	The product's column.

*id*
	The sample's own id. Without it, the column _sample_id_, however it is spelt. A
	changed row with the id of a sample cut within 12 hours of it is a correction.

## retrain

*every*
	How often to check the models and retrain them. With 0, a lab target retrains when
	it has enough new results, and a measured target stops learning. Without this key,
	it is 0 for a lab target and 6h for a measured one.

*accuracy_goal*
	An RMSE in the target's units. Models that meet it are left alone.

*needs_approval*
	New models wait to be approved by hand. Default: false.

*max_rows*
	The most training rows, from 50 to 5000. Default: 1000.

*seed*
	The seed of the random numbers in training. Default: 1.

*folds*
	The number of blocks in cross-validation. Default: 5.

*method*
	auto, svr, nn or ridge. This key and those below are as in *millwatch train*.
	Without them, millwatch chooses.

*search*
	grid, fast or fish.

*screen*
	gra, gra-mean or off.

*evolve*
	off, weights, split or both.

*c*, *gamma*, *epsilon*, *hidden*
	Lists of values to try.

## baseline

*learn*
	How much running time, from the start, is taken to be healthy. Default: 14d.

*from*, *to*
	A period that is known to have been healthy, to use instead.

## drift

These keys say which departures of a measured target from its baseline raise an alert.

*direction*
	*up*, *down* or *either*. Default: either.

*least_shift*
	The smallest departure that raises an alert. It is an amount in the target's units,
	such as 3, or a share of the expected value, such as 2%. Without this key, any
	departure that stands out from the noise raises one.

## store

*keep_raw*
	How long every reading is kept. Default: 30d.

*max_raw_size*
	The most disk space that those readings may take. Default: 2GB.

*keep_means*
	How long one-minute means are kept. Default: 5y.

## trainer

*timeout*
	After this a training process is ended, and the old models stay. Default: 30min.

*max_memory*
	Its memory limit. Default: 1GB.

## web

These keys are for *millwatch web*.

*listen*
	The address to serve the dashboard on. Default: 127.0.0.1:8620.

*host_names*
	A list of further names by which browsers reach the dashboard. A proxy's names and
	addresses must be listed here. If any are listed, reading also needs a login.

*users_file*
	The file of users and password hashes. Without this key, it is _web-users_ in the
	state directory.

*certificate_file*, *key_file*
	For HTTPS, in PEM form. Each needs the other.

## mqtt

These keys are for *millwatch publish*.

*broker*
	Its address. The port may be left out if it is 1883. Required.

*topic*, *client_id*
	The start of every topic, and the client's name. Without them, they are made
	from the host's name.

*user*, *password_file*
	The login. The password is in a file of its own, so the config holds no secret.

*allow_clear_password*
	Lets the password go to another machine without TLS, where anyone on the network
	can read it. Default: false.

*retain*
	Whether the broker is asked to keep the latest state. Turn it off for a broker that
	cannot do that and does not support MQTT 5. Default: true.

*ca_file*
	Turns TLS on, and holds the authority that signed the broker's certificate.

*certificate_file*, *key_file*
	The client's certificate and key, if the broker asks for them.

## hmi

These keys are for *millwatch publish*, which can serve the estimates as Modbus registers.

*listen*
	The address to serve on. Without it there is no such server.

*order*
	The byte order of the floats: ABCD, CDAB, BADC or DCBA. Default: ABCD.

# LIMITS

A config that is past any of these is refused.

[[ *What*
:] *Most*
|  Size of the file
:  32 MiB
|  Values, with aliases and templates written out
:  4000000
|  Levels of nesting
:  32
|  Bytes in a value
:  4096
|  Bytes in a name
:  200
|  Bytes in a product's name
:  63
|  Links
:  256
|  Tags
:  250000
|  Tag lists
:  63
|  Formulas
:  20000
|  Steps from a derived tag to its sources
:  100
|  Lines, and templates
:  1000
|  Stations of a line
:  100
|  Products of a line
:  2000
|  Monitors
:  2000
|  Inputs of a monitor
:  2000
|  Items in any other list
:  64

# FILES

_/usr/share/doc/millwatch/examples/_ has a commented press line and conveyors,
which run against *millwatch simulate*.

# SEE ALSO

*millwatch*(1), *millwatchd*(8)
