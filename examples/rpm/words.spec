# Nothing here knows of fpcc. Like many real packages, it asks to omit frame pointers.
Name:     words
Version:  1.0
Release:  1
Summary:  Prints its arguments in order
License:  MIT
Source0:  words.c

%description
A small program to show an RPM build under `fpcc run`.

%prep
%setup -c -T
cp %{SOURCE0} .

%build
%{__cc} %{optflags} -fomit-frame-pointer words.c -o words

%install
install -D words %{buildroot}%{_bindir}/words

%files
%{_bindir}/words
